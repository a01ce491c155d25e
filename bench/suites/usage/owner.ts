import { join } from 'node:path'
import { type ConsoleApi, csrfHeader } from '../../../protocol/team/console.ts'
import { parseOneTimeLink } from '../../../protocol/team/links.ts'
import { addDays } from '../../../protocol/usage/dates.ts'
import type { Report } from '../../../protocol/usage/report.ts'
import { tempFolder } from '../../support/cleanup.ts'
import { type BenchServer, runCommand } from '../../support/server.ts'
import { lastDay } from './journals.ts'

/** Signed in to a server's console. */
export interface Owner {
  /** A route of the console's API. */
  get<T>(path: string): Promise<T>
  report(query: Record<string, string>): Promise<Report>
  /** Reads a report to its end, and keeps none of it. */
  download(query: Record<string, string>): Promise<void>
  /** Throws unless the report has exactly the journals' tokens. */
  checkTokens(journals: { tokens: number }[], days: number): Promise<void>
  storedRows(): Promise<number>
  /** Returns the token of a new invite. */
  invite(personName: string): Promise<string>
  /** Returns the laptop's environment. */
  connectLaptop(personName: string): Promise<{ HOME: string; PLANHOUSE_HOME: string }>
  /** Returns once the rows are removed, not merely hidden. */
  clearAll(): Promise<void>
}

export async function signInAsOwner(server: BenchServer): Promise<Owner> {
  const api = `${server.url}/api/console`
  const { token } = parseOneTimeLink(await runCommand(['login'], server.env))
  const signedIn = await fetch(`${api}/sign-in`, posting({ token }))
  const cookie = signedIn.headers.get('set-cookie')?.split(';')[0] ?? ''
  const get = <T>(path: string): Promise<T> => fetchJson(`${api}/${path}`, { headers: { cookie } })
  const post = <T>(path: string, body: object): Promise<T> => fetchJson(`${api}/${path}`, posting(body, { cookie }))
  const report: Owner['report'] = (query) => get(`report?${new URLSearchParams(query)}`)
  const projects = async () => (await get<ConsoleApi['GET /projects']['reply']>('projects')).projects
  const inviteLink = async (personName: string): Promise<string> =>
    (await post<ConsoleApi['POST /links/invite']['reply']>('links/invite', { personName })).url

  return {
    get,
    report,
    async download(query) {
      const response = await fetch(`${api}/report?${new URLSearchParams(query)}`, { headers: { cookie } })
      if (!response.ok) throw new Error(`The report answered ${response.status}`)
      await response.body?.pipeTo(new WritableStream())
    },
    async checkTokens(journals, days) {
      const { total } = await report({
        tz: 'UTC',
        omit: 'projectDetails',
        start: addDays(lastDay, -days),
        end: addDays(lastDay, 7),
      })
      const expected = journals.reduce((sum, { tokens }) => sum + tokens, 0)
      const { value } = total.totals.tokens
      if (value !== expected) throw new Error(`The report has ${value} tokens, and the journals have ${expected}`)
    },
    storedRows: async () => (await projects()).reduce((sum, { rows }) => sum + rows, 0),
    invite: async (personName) => parseOneTimeLink(await inviteLink(personName)).token,
    async connectLaptop(personName) {
      const home = tempFolder()
      const env = { HOME: home, PLANHOUSE_HOME: join(home, '.planhouse') }
      await runCommand(['connect', await inviteLink(personName)], env)
      return env
    },
    async clearAll() {
      const projectIds = (await projects()).map(({ id }) => id)
      const { results } = await post<ConsoleApi['POST /projects/clear']['reply']>('projects/clear', { projectIds })
      if (results.some(({ result }) => result !== 'cleared')) throw new Error('A clear did not finish')
    },
  }
}

function posting(body: object, headers: Record<string, string> = {}): RequestInit {
  return { method: 'POST', headers: { [csrfHeader]: '1', ...headers }, body: JSON.stringify(body) }
}

export async function fetchJson<T>(url: string, request: RequestInit): Promise<T> {
  const response = await fetch(url, request)
  if (!response.ok) throw new Error(`${url} answered ${response.status}`)
  return response.json()
}
