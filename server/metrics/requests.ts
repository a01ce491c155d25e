import type { Hono } from 'hono'
import { Counter, Gauge, Histogram, type Registry } from 'prom-client'
import type { Endpoint } from '../context.ts'
import type { Env, Route } from '../http/route.ts'

/** The label is a route's pattern, never a request's path, so there are only so many and none holds an id. */
interface Tally {
  labels: { route: string }
  isStream: boolean
  /** The counts since the last scrape. Counting here spares each request the library's hashing of two labels. */
  byStatus: Map<number, number>
}

type Metered = Env['Bindings'] & { tally?: Tally }

const buckets = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10]
// nginx logs this status for a client that left before its answer.
const abandoned = 499

export class RequestMeter {
  readonly #tallies: Tally[] = []
  readonly #other = this.#newTally('other', false)
  readonly #durations: Histogram
  readonly #streams: Gauge

  constructor(register: Registry) {
    const registers = [register]
    const requests: Counter = new Counter({
      name: 'planhouse_http_requests_total',
      help: 'Requests that have ended, by route and status.',
      labelNames: ['route', 'status'],
      registers,
      collect: () => {
        for (const { labels, byStatus } of this.#tallies) {
          for (const [status, count] of byStatus) requests.inc({ ...labels, status }, count)
          byStatus.clear()
        }
      },
    })
    this.#durations = new Histogram({
      name: 'planhouse_http_request_duration_seconds',
      help: "From a request's headers to the end of its reply. Event streams are left out.",
      labelNames: ['route'],
      buckets,
      registers,
    })
    this.#streams = new Gauge({ name: 'planhouse_event_streams', help: 'Open event streams.', registers })
  }

  /** Makes the endpoint's requests count under its own name. Pages and unknown paths count as "other". */
  named(endpoint: Endpoint & Partial<Pick<Route, 'reply'>>): Endpoint {
    const tally = this.#newTally(`${endpoint.method} ${endpoint.path}`, endpoint.reply === 'text/event-stream')
    return {
      ...endpoint,
      handle: (c) => {
        const env: Metered = c.env
        env.tally = tally
        if (tally.isStream) {
          this.#streams.inc()
          env.outgoing.on('close', () => this.#streams.dec())
        }
        return endpoint.handle(c)
      },
    }
  }

  /** Times requests from outside the router, so that no route needs middleware. */
  timing(fetch: Hono<Env>['fetch']): Hono<Env>['fetch'] {
    return (request, bindings) => {
      const env = bindings as Metered
      const start = performance.now()
      env.outgoing.on('close', () => {
        const { outgoing, tally = this.#other } = env
        const status = outgoing.headersSent ? outgoing.statusCode : abandoned
        tally.byStatus.set(status, (tally.byStatus.get(status) ?? 0) + 1)
        if (!tally.isStream) this.#durations.observe(tally.labels, (performance.now() - start) / 1000)
      })
      return fetch(request, env)
    }
  }

  #newTally(route: string, isStream: boolean): Tally {
    const tally = { labels: { route }, isStream, byStatus: new Map() }
    this.#tallies.push(tally)
    return tally
  }
}
