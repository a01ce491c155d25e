// This module is loaded only where a metrics token is set.
import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client'
import type { Context } from '../context.ts'
import { databaseScraper } from './database.ts'
import { createRequestMeter, type RequestMeter } from './requests.ts'

export interface Metrics {
  token: string
  contentType: string
  requests: RequestMeter
  countIngested(rows: number): void
  scrape(): Promise<string>
}

// These gauges are named like counters, which Prometheus's linter refuses. Each also exists without the suffix.
const misnamed = ['handles', 'requests', 'resources'].map((kind) => `nodejs_active_${kind}_total`)

export function createMetrics(context: Context, token: string, version: string): Metrics {
  const register = new Registry()
  const registers = [register]
  collectDefaultMetrics({ register })
  for (const name of misnamed) register.removeSingleMetric(name)
  const labelNames = ['version']
  new Gauge({ name: 'planhouse_build_info', help: 'Always 1.', labelNames, registers }).set({ version }, 1)
  const ingested = new Counter({ name: 'planhouse_ingested_rows_total', help: 'New usage rows stored.', registers })
  const scrapeDatabase = databaseScraper(context)
  return {
    token,
    contentType: register.contentType,
    requests: createRequestMeter(registers),
    countIngested: (rows) => ingested.inc(rows),
    scrape: async () => (await Promise.all([register.metrics(), scrapeDatabase()])).join('\n'),
  }
}
