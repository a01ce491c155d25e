import type { TestResult } from '../../protocol/exporters/console.ts'
import type { Queryable, Sql, Transaction } from '../connection.ts'

const channel = 'planhouse_exports'

export const heartbeatMs = 15_000

/** In a transaction, they hear it at the commit. */
export async function wakeSidecars(sql: Queryable): Promise<void> {
  await sql`select pg_notify(${channel}, '')`
}

/** `wake` also runs after each reconnection, for what was missed. */
export function listenForWork(sql: Sql, wake: () => void): Promise<{ unlisten(): Promise<void> }> {
  return sql.listen(channel, wake, wake)
}

export async function findPublicKey(sql: Queryable): Promise<string | undefined> {
  const [row] = await sql<{ publicKey: string }[]>`select public_key from sidecar`
  return row?.publicKey
}

/** The first key to be published stays. */
export async function publishKey(sql: Queryable, publicKey: string): Promise<void> {
  await sql`insert into sidecar (public_key) values (${publicKey}) on conflict do nothing`
}

/** What was sealed to the old key can no longer be opened, and goes. Returns the names of those destinations. */
export async function replaceKey(tx: Transaction, publicKey: string): Promise<string[]> {
  await tx`
    insert into sidecar (public_key) values (${publicKey})
    on conflict (is_only) do update set public_key = excluded.public_key`
  const emptied = await tx<{ name: string }[]>`
    update destinations set sealed_credentials = null, saved_keys = '{}', revision = revision + 1
    where sealed_credentials is not null returning name`
  await wakeSidecars(tx)
  return emptied.map(({ name }) => name)
}

/** It writes only if the last mark is old or gone. */
export async function markSeen(sql: Queryable, now: Date): Promise<void> {
  await sql`
    update sidecar set seen_at = ${now} where seen_at is null or seen_at < ${new Date(now.getTime() - heartbeatMs / 2)}`
}

/** Any other sidecar wakes, and marks itself seen again. */
export async function markGone(sql: Queryable): Promise<void> {
  await sql`update sidecar set seen_at = null`
  await wakeSidecars(sql)
}

export async function hasSidecar(sql: Queryable, now: Date): Promise<boolean> {
  return (await sql`select from sidecar where seen_at > ${new Date(now.getTime() - 3 * heartbeatMs)}`).length > 0
}

export async function askForTest(sql: Queryable, destinationId: string): Promise<string> {
  const [{ id }] = await sql<[{ id: string }]>`
    insert into connection_tests (destination_id) values (${destinationId}) returning id`
  await wakeSidecars(sql)
  return id
}

export async function takeTests(sql: Queryable): Promise<{ id: string; destinationId: string }[]> {
  return sql`update connection_tests set is_taken = true where not is_taken returning id, destination_id`
}

export async function answerTest(sql: Queryable, id: string, result: TestResult): Promise<void> {
  await sql`update connection_tests set result = ${sql.json(result)} where id = ${id}`
}

export async function findTest(
  sql: Queryable,
  id: string,
): Promise<{ isTaken: boolean; result: TestResult | null } | undefined> {
  const [test] = await sql<{ isTaken: boolean; result: TestResult | null }[]>`
    select is_taken, result from connection_tests where id = ${id}`
  return test
}

export async function deleteTest(sql: Queryable, id: string): Promise<void> {
  await sql`delete from connection_tests where id = ${id}`
}
