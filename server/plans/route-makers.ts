import type { GenericSchema } from 'valibot'
import { Refusal } from '../../protocol/errors.ts'
import type { Scope } from '../../protocol/plans/link.ts'
import { NewSpace } from '../../protocol/plans/requests.ts'
import type { Context } from '../context.ts'
import { readBody } from '../http/body.ts'
import { jsonReply } from '../http/replies.ts'
import type { HttpContext, Route } from '../http/route.ts'
import { budgeted } from '../http/unsent-replies.ts'
import { type Access, type CheckClaim, checkedByTheWrite, claimOf, requireScope } from './access.ts'
import { checkCreation, WriteRate } from './guard.ts'

interface Call<Body> {
  c: HttpContext
  access: Access
  /** From the path; 0 on a route without one. */
  revision: number
  body: Body
}

interface SpaceRoute<Body> extends Omit<Route, 'handle'> {
  scope: Scope
  body?: GenericSchema<unknown, Body>
  /** Only for an answer that goes through `editSpaces`. See `checkedByTheWrite`. */
  checksAccessItself?: boolean
  answer(call: Call<Body>): object | Promise<object>
}

interface CreateRoute extends Pick<Route, 'path' | 'summary' | 'parameters' | 'reply'> {
  answer(c: HttpContext, readRequest: () => Promise<NewSpace>): Promise<object>
}

export interface RouteMakers {
  spaceRoute<Body>(route: SpaceRoute<Body>): Route
  createRoute(route: CreateRoute): Route
}

const sizeAdvice =
  'Encryption adds a third to a text. Shorten it, or ask the owner to raise PLANHOUSE_MAX_REQUEST_BYTES.'

/** The checks in front of the Plan routes, in the order that the protocol gives its errors. */
export function routeMakers(context: Context, checkClaim: CheckClaim): RouteMakers {
  const { policy, now } = context
  const writeRate = new WriteRate()
  const asWriter = checkedByTheWrite(checkClaim)
  const read = <Body>(c: HttpContext, schema: GenericSchema<unknown, Body>): Promise<Body> =>
    readBody(c.env.incoming, schema, policy().maxRequestBytes, sizeAdvice)
  return {
    spaceRoute: <Body>(route: SpaceRoute<Body>) => ({
      ...route,
      path: `/api/spaces/:spaceId${route.path}`,
      async handle(c) {
        const { incoming } = c.env
        if (route.method === 'POST') writeRate.check(incoming, policy(), now().getTime())
        const revision = revisionIn(c.req.param('revision'))
        const claim = claimOf(c.req.param('spaceId') ?? '', incoming.headers.authorization)
        const respond = async (access: Access): Promise<Response> => {
          requireScope(access, route.scope)
          const body = (route.body && (await read(c, route.body))) as Body
          const answer = await route.answer({ c, access, revision, body })
          if (typeof route.reply === 'string') return answer as Response
          return jsonReply(route.status, budgeted(c.env.outgoing, answer))
        }
        return route.checksAccessItself ? asWriter(claim, respond) : respond(await checkClaim(claim))
      },
    }),
    createRoute: (route) => ({
      ...route,
      method: 'POST',
      body: NewSpace,
      status: 201,
      async handle(c) {
        const { incoming } = c.env
        writeRate.check(incoming, policy(), now().getTime())
        await checkCreation(context, incoming)
        return jsonReply(201, await route.answer(c, () => read(c, NewSpace)))
      },
    }),
  }
}

function revisionIn(text: string | undefined): number {
  if (text === undefined) return 0
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text)
  throw new Refusal('bad_request', 'The revision in the path must be a whole number from 1.')
}
