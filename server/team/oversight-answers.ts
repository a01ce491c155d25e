import * as v from 'valibot'
import { pageOfEntries } from '../../db/audit/entries.ts'
import { overviewOfLinks, overviewOfSpaces, spacesOfPerson } from '../../db/team/spaces.ts'
import { type AuditAction, type AuditTopic, auditActions } from '../../protocol/team/audit.ts'
import { Id } from '../../protocol/team/names.ts'
import { LinksRevocation, type OversightApi, SpacesQuery } from '../../protocol/team/spaces.ts'
import type { Context } from '../context.ts'
import { checked } from '../http/body.ts'
import type { ConsoleCall } from './console-call.ts'
import { deleteSpace, noSuchSpace, revokeLinks, setFrozen } from './spaces.ts'

const topics = Object.keys(auditActions) as AuditTopic[]
const AuditQuery = v.object({
  topic: v.optional(v.picklist(topics, `must be one of ${topics.join(', ')}`)),
  before: v.optional(Id),
})

export function oversightAnswers(context: Context): Record<keyof OversightApi, (call: ConsoleCall) => Promise<object>> {
  const { sql, now, policy } = context
  const done = (): object => ({ done: true })
  return {
    'GET /spaces': async ({ c }) => ({
      ...(await overviewOfSpaces(sql, checked(c.req.query(), SpacesQuery), now())),
      maxBytes: policy().maxTotalBytes,
    }),
    'GET /people/:id/spaces': async ({ id }) => ({ spaces: await spacesOfPerson(sql, id, now()) }),
    'GET /spaces/:id/links': async ({ id }) => {
      const links = await overviewOfLinks(sql, id)
      if (links.length === 0) throw noSuchSpace()
      return { links }
    },
    'POST /spaces/:id/freeze': ({ store, id }) => setFrozen(store, id, true).then(done),
    'POST /spaces/:id/unfreeze': ({ store, id }) => setFrozen(store, id, false).then(done),
    'POST /spaces/:id/revoke-links': async ({ store, id, body }) => {
      const { linkIds } = await body(LinksRevocation)
      return { revoked: await revokeLinks(store, id, linkIds === 'all' ? {} : { linkIds }) }
    },
    'POST /spaces/:id/delete': ({ store, id }) => deleteSpace(store, id).then(done),
    'GET /audit': async ({ c }) => {
      const { topic, before } = checked(c.req.query(), AuditQuery)
      return pageOfEntries(sql, { actions: topic && (Object.keys(auditActions[topic]) as AuditAction[]), before })
    },
  }
}
