// The checks that every route of one space makes, in the order in which the protocol names their errors.
import type { GenericSchema } from 'valibot'
import { Refusal } from '../../protocol/errors.ts'
import type { Scope } from '../../protocol/plans/link.ts'
import type { Context } from '../context.ts'
import { jsonReply } from '../http/replies.ts'
import type { HttpContext, Route } from '../http/route.ts'
import { bearerToken } from '../http/secrets.ts'
import { budgeted } from '../http/unsent-replies.ts'
import { type Access, type CheckClaim, claimOf, rememberingWriters, requireScope } from './access.ts'
import { type CountWrite, readPlanBody } from './guard.ts'
import type { Visitors } from './visitors.ts'

interface SpaceRoute<Body> extends Omit<Route, 'handle'> {
  scope: Scope
  body?: GenericSchema<unknown, Body>
  /** Skips the first access check for a link that has just written. Only for answers that use `editSpaces`. */
  checksAccessItself?: boolean
  /** The link must come with a sign-in or a connected laptop. */
  needsMember?: boolean
  /** `revision` is the one in the path, or 0 if the path has none. */
  answer(call: { c: HttpContext; access: Access; revision: number; body: Body }): object | Promise<object>
}

/** The `scope` and `body` that a route declares for the OpenAPI document are also the ones that it enforces. */
export function spaceRoutes(
  context: Context,
  checkClaim: CheckClaim,
  countWrite: CountWrite,
  visitors: Visitors,
): <Body>(route: SpaceRoute<Body>) => Route {
  const asWriter = rememberingWriters(checkClaim)
  return <Body>(route: SpaceRoute<Body>) => ({
    ...route,
    path: `/api/spaces/:spaceId${route.path}`,
    async handle(c) {
      const { incoming, outgoing } = c.env
      if (route.method === 'POST') countWrite(incoming)
      const revision = revisionIn(c.req.param('revision'))
      const claim = claimOf(c.req.param('spaceId') ?? '', bearerToken(incoming))
      const respond = async (access: Access): Promise<Response> => {
        requireScope(access, route.scope)
        if (visitors.needsSignIn(access)) await visitors.admit(c, access)
        if (route.needsMember) await visitors.member(c)
        const body = (route.body && (await readPlanBody(context, incoming, route.body))) as Body
        const answer = await route.answer({ c, access, revision, body })
        if (typeof route.reply === 'string') return answer as Response
        return jsonReply(route.status, budgeted(outgoing, answer))
      }
      return route.checksAccessItself ? asWriter(claim, respond) : respond(await checkClaim(claim))
    },
  })
}

function revisionIn(text: string | undefined): number {
  if (text === undefined) return 0
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text)
  throw new Refusal('bad_request', 'The revision in the path must be a whole number from 1.')
}
