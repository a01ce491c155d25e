import { createReadStream, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { parseLink } from '../../../protocol/plans/link.ts'
import { type ConsoleApi, csrfHeader } from '../../../protocol/team/console.ts'
import { parseOneTimeLink } from '../../../protocol/team/links.ts'
import { addDays } from '../../../protocol/usage/dates.ts'
import type { Report } from '../../../protocol/usage/report.ts'
import { tempFolder } from '../../support/cleanup.ts'
import { time } from '../../support/measure.ts'
import { type BenchServer, type Environment, runCommand, startServer } from '../../support/server.ts'
import { type JournalWriter, lastDay, type Shape, writeJournals } from './journals.ts'

/** A new server, a signed-in owner, and a connected laptop with journals that it has not sent yet. */
export interface Team {
  server: BenchServer
  journals: JournalWriter[]
  bytes: number
  /** The laptop's, and the arguments that send all its journals. */
  env: Environment
  collect: string[]
  yardstick: { name: string; value: number }
  /** A route of the console's API. */
  get<T>(path: string): Promise<T>
  report(query: Record<string, string>): Promise<Report>
  /** Throws unless the report has exactly the journals' tokens. */
  checkTotal(): Promise<void>
  storedRows(): Promise<number>
  /** Returns what gets it once. */
  sharePlan(): Promise<() => Promise<unknown>>
}

export async function prepareTeam(shape: Shape, serveFlags?: string[]): Promise<Team> {
  const [root, home] = [tempFolder(), tempFolder()]
  const journals = writeJournals(root, shape)
  const server = await startServer({}, serveFlags)
  const env = { HOME: home, PLANHOUSE_HOME: join(home, '.planhouse') }
  await runCommand(['connect', (await runCommand(['invite', 'Bench'], server.env)).trim()], env)
  const cookie = await signIn(server)
  const get = <T>(path: string): Promise<T> => getJson(`${server.url}/api/console/${path}`, { cookie })
  const report: Team['report'] = (query) => get(`report?${new URLSearchParams(query)}`)

  return {
    server,
    journals,
    bytes: journals.reduce((sum, { file }) => sum + statSync(file).size, 0),
    env,
    collect: ['collect', '--once', '--all', '--from', root],
    yardstick: { name: '`readline` and `JSON.parse`', value: await time(() => readAndParse(journals)) },
    get,
    report,
    async checkTotal() {
      const { total } = await report({ tz: 'UTC', start: addDays(lastDay, -shape.days), end: addDays(lastDay, 7) })
      const expected = journals.reduce((sum, { tokens }) => sum + tokens, 0)
      const { value } = total.totals.tokens
      if (value !== expected) throw new Error(`The report has ${value} tokens, and the journals have ${expected}`)
    },
    async storedRows() {
      const { projects } = await get<ConsoleApi['GET /projects']['reply']>('projects')
      return projects.reduce((sum, { rows }) => sum + rows, 0)
    },
    async sharePlan() {
      writeFileSync(join(home, 'plan.md'), '# A Plan\n')
      const shared = await runCommand(['share', 'plan.md', '--server', server.url, '--json'], env, home)
      const { spaceId, capability } = parseLink(JSON.parse(shared).reviewerUrl)
      return () => getJson(`${server.url}/api/spaces/${spaceId}`, { authorization: `Bearer ${capability}` })
    },
  }
}

async function readAndParse(journals: JournalWriter[]): Promise<void> {
  for (const { file } of journals) {
    for await (const line of createInterface({ input: createReadStream(file) })) JSON.parse(line)
  }
}

async function signIn(server: BenchServer): Promise<string> {
  const { token } = parseOneTimeLink(await runCommand(['login'], server.env))
  const request = { method: 'POST', headers: { [csrfHeader]: '1' }, body: JSON.stringify({ token }) }
  const { headers } = await fetch(`${server.url}/api/console/sign-in`, request)
  return headers.get('set-cookie')?.split(';')[0] ?? ''
}

async function getJson<T>(url: string, headers: Record<string, string>): Promise<T> {
  const response = await fetch(url, { headers })
  if (!response.ok) throw new Error(`${url} answered ${response.status}`)
  return response.json()
}
