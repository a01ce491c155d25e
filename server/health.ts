import * as v from 'valibot'
import { ping, type Sql } from '../db/connection.ts'
import { jsonReply } from './http/replies.ts'
import type { Route } from './http/route.ts'

const Health = v.object({ ok: v.boolean(), mode: v.literal('remote') })

export function healthReply(ok: boolean): Response {
  return jsonReply(ok ? 200 : 503, { ok, mode: 'remote' })
}

export function healthRoutes(sql: Sql): Route[] {
  const route = { method: 'GET', status: 200, reply: Health } as const
  return [
    { ...route, path: '/healthz', summary: 'Whether the process is alive', handle: () => healthReply(true) },
    {
      ...route,
      path: '/readyz',
      summary: 'Whether the database answers; 503 if not',
      handle: () =>
        ping(sql).then(
          () => healthReply(true),
          () => healthReply(false),
        ),
    },
  ]
}
