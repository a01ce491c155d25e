import { storedBytes } from '../../db/plans/storage.ts'
import { Limits } from '../../protocol/plans/replies.ts'
import type { Context } from '../context.ts'
import { jsonReply } from '../http/replies.ts'
import type { Route } from '../http/route.ts'

export function limitsRoute({ sql, policy }: Context): Route {
  return {
    method: 'GET',
    path: '/api/limits',
    summary: 'How much a new space may hold',
    status: 200,
    reply: Limits,
    async handle() {
      const { maxRequestBytes, maxRevisionsPerSpace, maxSpaceBytes, maxTotalBytes } = policy()
      // Anyone may ask, so how much the server holds shows only when it is nearly full.
      const freeBytes = Math.min(maxSpaceBytes, Math.max(0, maxTotalBytes - (await storedBytes(sql))))
      return jsonReply(200, { maxRequestBytes, maxRevisionsPerSpace, maxSpaceBytes, freeBytes } satisfies Limits)
    },
  }
}
