import * as v from 'valibot'
import { inTime } from '../../db/connection.ts'
import { markRevoked, setDeviceName } from '../../db/team/devices.ts'
import { listLinks, takeLink } from '../../db/team/links.ts'
import { endSignIn, listSignIns, type SignInRow } from '../../db/team/sign-ins.ts'
import { deleteSpaceAsOwner, overviewOfSpaces } from '../../db/team/spaces.ts'
import { listProjects, setProjectName } from '../../db/usage/projects.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ExportsApi } from '../../protocol/exporters/console.ts'
import * as api from '../../protocol/team/console.ts'
import { Id } from '../../protocol/team/names.ts'
import type { Context, Endpoint } from '../context.ts'
import { exportAnswers } from '../destinations/console-answers.ts'
import { readBody } from '../http/body.ts'
import { jsonReply } from '../http/replies.ts'
import type { HttpContext } from '../http/route.ts'
import { clearProjects } from '../usage/clear.ts'
import { buildReport } from '../usage/report.ts'
import { issueLink } from './links.ts'
import { peopleWithDevices, removePerson, renamePerson } from './people.ts'
import { refuseCrossSite, requireSignIn, signInByLink, signInCookie } from './sign-ins.ts'

type Name = keyof api.ConsoleApi | keyof ExportsApi

export interface Call {
  c: HttpContext
  signIn: SignInRow
  /** From the path. */
  id: string
  body<T>(schema: v.GenericSchema<unknown, T>): Promise<T>
}

const maxBodyBytes = 256 * 1024

const SpacesQuery = v.object({
  order: v.optional(api.SpaceOrder, 'largest'),
  page: v.optional(v.pipe(v.string(), v.regex(/^[1-9]\d{0,6}$/), v.transform(Number)), '1'),
})

export function consoleRoutes(context: Context, site: { publicUrl: string; version: string }): Endpoint[] {
  const { sql, now } = context
  const me = (signIn: SignInRow): object => ({ signIn, serverUrl: site.publicUrl, version: site.version })
  const link = ({ signIn }: Call, grants: api.OpenLink['grants'], personName?: string): Promise<object> =>
    issueLink(context, site.publicUrl, { grants, personName, madeBy: signIn.person?.id })
  const newName = async ({ body }: Call): Promise<string> => (await body(api.Rename)).name

  const forRole = (role: api.Role) => (name: Name, answer: (call: Call) => object | Promise<object>) =>
    endpoint(name, async (c) => {
      const signIn = await inTime(requireSignIn(context, c.env.incoming, role))
      const id = c.req.param('id')
      if (id !== undefined && !v.is(Id, id)) throw gone()
      return answer({ c, signIn, id: id ?? '', body: (schema) => readBody(c.env.incoming, schema, maxBodyBytes) })
    })
  const [viewer, owner] = [forRole('viewer'), forRole('owner')]

  return [
    endpoint('POST /sign-in', async (c) => {
      const request = await readBody(c.env.incoming, api.SignInRequest, maxBodyBytes)
      const { signIn, token } = await signInByLink(context, request.token, c.req.header('user-agent'))
      return jsonReply(200, me(signIn), signInCookie(site.publicUrl, token))
    }),

    viewer('GET /me', ({ signIn }) => me(signIn)),
    viewer('POST /sign-out', async ({ signIn }) =>
      jsonReply(200, await done(endSignIn(sql, signIn.id, now())), signInCookie(site.publicUrl)),
    ),
    viewer('GET /report', ({ c }) => buildReport(context, { ...c.req.query(), project: c.req.queries('project') })),
    viewer('GET /projects', async () => ({ projects: await listProjects(sql) })),

    owner('GET /sign-ins', async () => ({ signIns: await listSignIns(sql, now()) })),
    owner('POST /sign-ins/:id/end', ({ id }) => done(endSignIn(sql, id, now()))),
    owner('GET /links', async () => ({ links: await listLinks(sql, now()) })),
    owner('POST /links/login', async (call) => {
      const { role, personName } = await call.body(api.NewLoginLink)
      return link(call, role, personName)
    }),
    owner('POST /links/invite', async (call) => link(call, 'device', (await call.body(api.NewInvite)).personName)),
    owner('POST /links/:id/withdraw', ({ id }) => done(takeLink(sql, id, now()))),
    owner('GET /people', async () => ({ people: await peopleWithDevices(context) })),
    owner('POST /people/:id/rename', async (call) => done(renamePerson(context, call.id, await newName(call)))),
    owner('POST /people/:id/remove', async ({ id, body }) => ({
      results: await removePerson(context, id, (await body(api.PersonRemoval)).keepHistory),
    })),
    owner('POST /devices/:id/rename', async (call) => done(setDeviceName(sql, call.id, await newName(call)))),
    owner('POST /devices/:id/revoke', ({ id }) => done(markRevoked(sql, id, now()))),
    owner('POST /projects/:id/rename', async (call) => done(setProjectName(sql, call.id, await newName(call)))),
    owner('POST /projects/clear', async ({ body }) => ({
      results: await clearProjects(context, (await body(api.ProjectsClearing)).projectIds),
    })),
    owner('GET /spaces', async ({ c }) => {
      const query = v.safeParse(SpacesQuery, c.req.query())
      if (!query.success)
        throw new Refusal('bad_request', '"order" is largest, oldest or newest; "page" counts from 1.')
      return { ...(await overviewOfSpaces(sql, query.output, now())), maxBytes: context.policy().maxTotalBytes }
    }),
    owner('POST /spaces/:id/delete', ({ id }) => done(deleteSpaceAsOwner(sql, id))),
    ...Object.entries(exportAnswers(context)).map(([name, answer]) => owner(name as Name, answer)),
  ]
}

function endpoint(name: Name, answer: (c: HttpContext) => Promise<object>): Endpoint {
  const [method, path] = name.split(' ') as [Endpoint['method'], string]
  return {
    method,
    path: `/api/console${path}`,
    async handle(c) {
      refuseCrossSite(c.env.incoming)
      // A change that has begun is waited for: answering 503 would not stop it from being made.
      const reply = await (method === 'GET' ? inTime(answer(c)) : answer(c))
      return reply instanceof Response ? reply : jsonReply(200, reply)
    },
  }
}

const gone = (): Refusal => new Refusal('not_found', 'That no longer exists. Reload the page.')

async function done(found: Promise<unknown>): Promise<object> {
  if (!(await found)) throw gone()
  return { done: true }
}
