import type { Hono } from 'hono'
import { Counter, Gauge, Histogram, type Registry } from 'prom-client'
import type { Endpoint, Env, Route } from '../http/route.ts'

/** The label is a route's pattern, never a request's path, so there are only so many and none holds an id. */
type Metered = Env['Bindings'] & { route?: string; isStream?: boolean }

export interface RequestMeter {
  /** Makes the endpoint's requests count under its own name. Pages and unknown paths count as "other". */
  named(endpoint: Endpoint & Partial<Pick<Route, 'reply'>>): Endpoint
  /** Times requests from outside the router, so that no route needs middleware. */
  timing(fetch: Hono<Env>['fetch']): Hono<Env>['fetch']
}

// nginx logs this status for a client that left before its answer.
const abandoned = 499

export function createRequestMeter(registers: Registry[]): RequestMeter {
  const requests = new Counter({
    name: 'planhouse_http_requests_total',
    help: 'Requests that have ended, by route and status.',
    labelNames: ['route', 'status'],
    registers,
  })
  const durations = new Histogram({
    name: 'planhouse_http_request_duration_seconds',
    help: "From a request's headers to the end of its reply. Event streams are left out.",
    labelNames: ['route'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers,
  })
  const streams = new Gauge({ name: 'planhouse_event_streams', help: 'Open event streams.', registers })
  return {
    named({ method, path, reply, handle }) {
      const labelled = { route: `${method} ${path}`, isStream: reply === 'text/event-stream' }
      return {
        method,
        path,
        handle(c) {
          Object.assign(c.env, labelled)
          if (labelled.isStream) streams.inc()
          return handle(c)
        },
      }
    },
    timing: (fetch) => (request, bindings) => {
      const env = bindings as Metered
      const start = performance.now()
      env.outgoing.on('close', () => {
        const { outgoing, route = 'other', isStream } = env
        requests.inc({ route, status: outgoing.headersSent ? outgoing.statusCode : abandoned })
        if (isStream) streams.dec()
        else durations.observe({ route }, (performance.now() - start) / 1000)
      })
      return fetch(request, env)
    },
  }
}
