import { listTokens } from '../../db/team/report-tokens.ts'
import { Failure } from '../../protocol/errors.ts'
import { lifetimesMs } from '../../protocol/team/links.ts'
import type { Store } from '../../server/context.ts'
import { createToken, revokeToken } from '../../server/team/report-tokens.ts'
import { parseExpiry } from '../durations.ts'
import { type Output, printNote, table } from '../terminal.ts'
import { checkedName, pick } from './arguments.ts'
import { localTime } from './format.ts'
import { pickPerson } from './people.ts'
import type { ServerStore } from './store.ts'

export async function create(
  store: ServerStore,
  text: string,
  flags: { person?: string; expires?: string },
): Promise<Output> {
  const [name, now] = [checkedName(text), store.now()]
  const expiresAt =
    flags.expires === undefined ? new Date(+now + lifetimesMs.reportToken) : parseExpiry(flags.expires, now)
  if (!expiresAt)
    throw new Failure('bad_option', 'A token must expire. Give --expires a duration such as 1y, or a date.')
  const person = flags.person === undefined ? undefined : await pickPerson(store, flags.person)
  const { id, token } = await createToken(store, { name, personId: person?.id, expiresAt })
  printNote(
    `This token reads ${person ? `the usage that ${person.name} may see` : "the team's usage"} until ` +
      `${localTime(expiresAt)}, and is shown only now. Send it as a bearer token to ${store.publicUrl}/api/reports/usage.`,
  )
  return { text: token, json: { id, name, token, expiresAt } }
}

export async function list({ sql, now }: Store): Promise<Output> {
  const tokens = (await listTokens(sql, now())).map(({ personsRole, ...token }) => token)
  const rows = tokens.map(({ id, name, person, expiresAt, lastUsedAt }) => {
    return [name, person?.name ?? '-', localTime(expiresAt), lastUsedAt ? localTime(lastUsedAt) : 'never', id]
  })
  const none = 'There are no tokens. "planhouse tokens create NAME" makes one.'
  return {
    text: rows.length ? table([['Token', 'Person', 'Expires', 'Last used', 'Id'], ...rows]) : none,
    json: tokens,
  }
}

export async function revoke(store: Store, which: string): Promise<Output> {
  const { id, name } = pick('token', await listTokens(store.sql, store.now()), which)
  await revokeToken(store, id)
  return { text: `Revoked ${name}.`, json: { id, name } }
}
