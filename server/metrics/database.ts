import { setTimeout as sleep } from 'node:timers/promises'
import { Gauge, Registry } from 'prom-client'
import { lastTimeOf } from '../../db/audit/entries.ts'
import { hasSidecar } from '../../db/exporters/sidecar.ts'
import { readSizes } from '../../db/monitoring/readings.ts'
import type { Context } from '../context.ts'
import { destinationsHealth } from '../destinations/health.ts'

// This is well within the ten seconds that Prometheus waits for a scrape.
const patienceMs = 3000

/** Scrapes that overlap share one reading. Without the database its figures are absent, never stale or zero. */
export function databaseScraper(context: Context): () => Promise<string> {
  let reading: Promise<Registry | undefined> | undefined
  return async () => {
    reading ??= read(context)
      .catch(() => undefined)
      .finally(() => {
        reading = undefined
      })
    const figures = await Promise.race([reading, sleep(patienceMs, undefined, { ref: false })])
    const state = new Registry()
    gaugeIn(state)('database_up', 'Whether the database answered this scrape.', figures ? 1 : 0)
    return (figures ? Registry.merge([state, figures]) : state).metrics()
  }
}

function gaugeIn(register: Registry): (name: string, help: string, value: number) => void {
  return (name, help, value) => new Gauge({ name: `planhouse_${name}`, help, registers: [register] }).set(value)
}

const seconds = (time: Date | null): number => (time?.getTime() ?? 0) / 1000

async function read(context: Context): Promise<Registry> {
  const { sql, now, policy } = context
  const register = new Registry()
  const gauge = gaugeIn(register)
  // The queries run one after another, so that a scrape takes one connection.
  const sizes = await readSizes(sql)
  gauge('database_size_bytes', "The database's size on disk, without its write-ahead log.", sizes.databaseBytes)
  gauge('plan_storage_bytes', 'What all spaces count against their limit.', sizes.planBytes)
  gauge('plan_storage_limit_bytes', 'PLANHOUSE_MAX_TOTAL_BYTES.', policy().maxTotalBytes)
  gauge('spaces', 'Stored spaces.', sizes.spaces)
  gauge('usage_rows', 'Stored usage rows.', sizes.usageRows)
  gauge('last_row_timestamp_seconds', 'The time of the latest usage row; 0 if none.', seconds(sizes.lastRowAt))
  const backedUpAt = await lastTimeOf(sql, 'backed_up')
  gauge('last_backup_timestamp_seconds', 'When "planhouse backup" last ran; 0 if never.', seconds(backedUpAt))
  gauge('sidecar_up', 'Whether an exporter sidecar is running.', Number(await hasSidecar(sql, now())))

  const destinations = await destinationsHealth(context)
  const each = (name: string, help: string, of: (it: (typeof destinations)[number]) => number): void => {
    const options = { name: `planhouse_export_${name}`, help, labelNames: ['destination'], registers: [register] }
    const byDestination = new Gauge(options)
    for (const it of destinations) byDestination.set({ destination: it.name }, of(it))
  }
  each('backlog_items', 'Items that are pending or on their way.', (it) => it.items)
  each('backlog_age_seconds', 'How long the oldest of them has waited.', (it) => it.waitedMs / 1000)
  each('unqueued_projects', 'Projects with uploads that are not in the backlog yet.', (it) => it.projectsBehind)
  each('paused', 'Whether the destination waits for its owner.', (it) => Number(it.condition === 'paused'))
  each('failing', 'Whether it is being probed after a failure.', (it) => Number(it.condition === 'probing'))
  return register
}
