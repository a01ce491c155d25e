import * as v from 'valibot'
import { listLinks } from '../../db/team/links.ts'
import { listProjects } from '../../db/team/projects.ts'
import { listTokens } from '../../db/team/report-tokens.ts'
import { listSignIns, type SignInRow } from '../../db/team/sign-ins.ts'
import { listSubscriptions } from '../../db/usage/subscriptions.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ExportsApi } from '../../protocol/exporters/console.ts'
import type { NoticesApi } from '../../protocol/notices/console.ts'
import * as api from '../../protocol/team/console.ts'
import { Id } from '../../protocol/team/names.ts'
import { hasRole, type Role } from '../../protocol/team/roles.ts'
import type { OversightApi } from '../../protocol/team/spaces.ts'
import type { Context } from '../context.ts'
import { exportAnswers } from '../destinations/console-answers.ts'
import { readBody } from '../http/body.ts'
import { callerOf } from '../http/callers.ts'
import { clientAddress } from '../http/networks.ts'
import { jsonReply } from '../http/replies.ts'
import type { Endpoint, HttpContext } from '../http/route.ts'
import { budgetsWithSpend } from '../notices/budgets.ts'
import { noticeAnswers } from '../notices/console-answers.ts'
import { createWriteCounter } from '../plans/guard.ts'
import { clearProjects } from '../usage/clear.ts'
import { plansReply, reportReply, runReply, runsReply } from '../usage/report-route.ts'
import { planSoFar } from '../usage/runs.ts'
import { checkedSource } from '../usage/select-projects.ts'
import { markSubscription } from '../usage/subscriptions.ts'
import { signInByAccount } from './admission.ts'
import { confirmRequest, requestWithCode } from './connect-requests.ts'
import { type ConsoleCall, done, gone } from './console-call.ts'
import { confirmDevices, renameDevice, revokeDevice } from './devices.ts'
import { issueLink, withdrawLink } from './links.ts'
import { addToTeam, setRole } from './membership.ts'
import { oversightAnswers } from './oversight-answers.ts'
import { peopleWithDevices, removePerson, renamePerson } from './people.ts'
import { renameProject } from './projects.ts'
import { readerOf } from './readers.ts'
import { revokeToken } from './report-tokens.ts'
import { refuseCrossSite, tokenInCookie, withCookie } from './sign-in-cookie.ts'
import { actorOf, type Browser, endSignIn, signInByLink, signInOfToken } from './sign-ins.ts'
import { secureSpacesOf } from './spaces.ts'

type Name = keyof api.ConsoleApi | keyof ExportsApi | keyof OversightApi | keyof NoticesApi

const maxBodyBytes = 256 * 1024

export function consoleRoutes(context: Context, site: { publicUrl: string; version: string }): Endpoint[] {
  const { sql, now } = context
  const me = (signIn: SignInRow): object => ({ signIn, serverUrl: site.publicUrl, version: site.version })
  const link = ({ signIn, store }: ConsoleCall, grants: api.OpenLink['grants'], personName?: string): Promise<object> =>
    issueLink(store, site.publicUrl, { grants, personName, madeBy: signIn.person?.id })
  const newName = async ({ body }: ConsoleCall): Promise<string> => (await body(api.Rename)).name

  const addressOf = (c: HttpContext): string | null => clientAddress(c.env.incoming)?.toString() ?? null

  const signInOf = (c: HttpContext): Promise<SignInRow | undefined> =>
    signInOfToken(context, tokenInCookie(c, site.publicUrl))

  const browserOf = async (c: HttpContext): Promise<Browser> => ({
    userAgent: c.req.header('user-agent') ?? '',
    address: addressOf(c),
    previous: await signInOf(c),
  })
  const signedIn = (signIn: SignInRow): Promise<Response> =>
    withCookie(jsonReply(200, me(signIn)), context, site.publicUrl, signIn)

  // Anyone can make the server call the identity provider, so those calls are counted as writes are.
  const countCall = createWriteCounter(context)
  const provider = (c: HttpContext): Promise<typeof import('./provider.ts')> => {
    countCall(c.env.incoming)
    return import('./provider.ts')
  }

  const forRole = (role: Role) => (name: Name, answer: (call: ConsoleCall) => object | Promise<object>) =>
    endpoint(name, async (c) => {
      const signIn = requireRole(await signInOf(c), role)
      const id = c.req.param('id')
      if (id !== undefined && !v.is(Id, id)) throw gone()
      const store = { sql, now, actor: actorOf(signIn, addressOf(c)) }
      return answer({
        c,
        signIn,
        store,
        id: id ?? '',
        body: (schema) => readBody(c.env.incoming, schema, maxBodyBytes),
      })
    })
  const [member, owner] = [forRole('member'), forRole('owner')]

  return [
    endpoint('POST /sign-in', async (c) => {
      const request = await readBody(c.env.incoming, api.SignInRequest, maxBodyBytes)
      return signedIn(await signInByLink(context, request.token, await browserOf(c)))
    }),
    endpoint('GET /provider', async () => {
      const { oidcIssuer } = context.policy()
      return { host: oidcIssuer ? new URL(oidcIssuer).host : null }
    }),
    endpoint('POST /provider/start', async (c) => {
      const { isRetry } = await readBody(c.env.incoming, api.ProviderStart, maxBodyBytes)
      return (await provider(c)).startAtProvider(context, site.publicUrl, isRetry)
    }),
    endpoint('POST /provider/finish', async (c) => {
      const { verifier, query } = await readBody(c.env.incoming, api.ProviderReturn, maxBodyBytes)
      const account = await (await provider(c)).finishAtProvider(context, site.publicUrl, verifier, query)
      return signedIn(await signInByAccount(context, account, await browserOf(c)))
    }),

    // Every review page asks, and most readers are not signed in, so that is no error.
    endpoint('GET /plan', async (c) => {
      const signIn = await signInOf(c)
      return signIn ? planSoFar(context, readerOf(signIn), c.req.query('id') ?? '') : { plan: null, runs: [] }
    }),

    member('GET /me', ({ signIn }) => signedIn(signIn)),
    member('POST /sign-out', async ({ signIn, store }) =>
      withCookie(jsonReply(200, await done(endSignIn(store, signIn.id, 'signed_out'))), store, site.publicUrl),
    ),
    member('POST /connect-requests/find', async ({ c, store, body }) => {
      const { deviceName, address } = await requestWithCode(store, (await body(api.ConnectCode)).code)
      return { deviceName, address, isSameAddress: address === callerOf(clientAddress(c.env.incoming)) }
    }),
    member('POST /connect-requests/confirm', async ({ store, signIn, body }) => {
      await confirmRequest(store, signIn, (await body(api.ConnectCode)).code)
      return { done: true }
    }),
    member('GET /report', ({ c, signIn }) => reportReply(context, readerOf(signIn), c)),
    member('GET /budgets', async ({ signIn }) => ({ budgets: await budgetsWithSpend(context, readerOf(signIn)) })),
    member('GET /runs', ({ c, signIn }) => runsReply(context, readerOf(signIn), c)),
    member('GET /run', ({ c, signIn }) => runReply(context, readerOf(signIn), c)),
    member('GET /plans', ({ c, signIn }) => plansReply(context, readerOf(signIn), c)),
    member('GET /projects', async ({ signIn }) => ({
      projects: await listProjects(sql, readerOf(signIn).onlyPersonId),
    })),

    owner('GET /subscriptions', async () => ({ subscriptions: await listSubscriptions(sql) })),
    owner('POST /subscriptions', async ({ store, body }) => {
      const { source, personId, isOn } = await body(api.SubscriptionChange)
      await markSubscription(store, { source: checkedSource(source), personId }, isOn)
      return { done: true }
    }),
    owner('GET /sign-ins', async () => ({ signIns: await listSignIns(sql, now()) })),
    owner('POST /sign-ins/:id/end', ({ store, id }) => done(endSignIn(store, id, 'sign_in_ended'))),
    owner('GET /links', async () => ({ links: await listLinks(sql, now()) })),
    owner('POST /links/login', async (call) => {
      const { role, personName } = await call.body(api.NewLoginLink)
      return link(call, role ?? 'person', personName)
    }),
    owner('POST /links/invite', async (call) => link(call, 'device', (await call.body(api.NewInvite)).personName)),
    owner('POST /links/:id/withdraw', ({ store, id }) => done(withdrawLink(store, id))),
    owner('GET /people', async () => ({ people: await peopleWithDevices(context) })),
    owner('POST /people', async ({ store, body }) => done(addToTeam(store, await body(api.NewPerson)))),
    owner('POST /people/:id/role', async ({ store, id, body }) =>
      done(setRole(store, id, (await body(api.RoleChange)).role)),
    ),
    owner('GET /tokens', async () => ({ tokens: await listTokens(sql, now()) })),
    owner('POST /tokens/:id/revoke', ({ store, id }) => done(revokeToken(store, id))),
    owner('POST /people/:id/rename', async (call) => done(renamePerson(call.store, call.id, await newName(call)))),
    owner('POST /people/:id/remove', async ({ store, id, body }) => {
      const choices = await body(api.PersonRemoval)
      // The spaces go first, because clearing a long history takes time.
      await secureSpacesOf(store, id, choices)
      return { results: await removePerson(store, id, choices.keepHistory) }
    }),
    owner('POST /devices/confirm', async ({ store, body }) => ({
      confirmed: await confirmDevices(store, (await body(api.DevicesConfirming)).deviceIds),
    })),
    owner('POST /devices/:id/rename', async (call) => done(renameDevice(call.store, call.id, await newName(call)))),
    owner('POST /devices/:id/revoke', ({ store, id }) => done(revokeDevice(store, id))),
    owner('POST /projects/:id/rename', async (call) => done(renameProject(call.store, call.id, await newName(call)))),
    owner('POST /projects/clear', async ({ store, body }) => ({
      results: await clearProjects(store, (await body(api.ProjectsClearing)).projectIds),
    })),
    ...Object.entries({ ...oversightAnswers(context), ...exportAnswers(context), ...noticeAnswers(context) }).map(
      ([name, answer]) => owner(name as Name, answer),
    ),
  ]
}

function endpoint(name: Name, answer: (c: HttpContext) => Promise<object>): Endpoint {
  const [method, path] = name.split(' ') as [Endpoint['method'], string]
  return {
    method,
    path: `/api/console${path}`,
    async handle(c) {
      refuseCrossSite(c)
      const reply = await answer(c)
      return reply instanceof Response ? reply : jsonReply(200, reply)
    },
  }
}

function requireRole(signIn: SignInRow | undefined, role: Role): SignInRow {
  if (!signIn) throw new Refusal('unauthorized', 'You are not signed in. "planhouse login" on the server makes a link.')
  if (!hasRole(signIn.role, role))
    throw new Refusal('forbidden', `This takes the role ${role}. Yours is ${signIn.role}.`)
  return signIn
}
