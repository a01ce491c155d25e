import type { Role, SignIn } from '../../protocol/team/console.ts'
import { ignoreFullDisk, type Queryable } from '../connection.ts'
import type { Dated } from '../rows.ts'
import { personOf } from './people.ts'

export type SignInRow = Dated<SignIn>

const columns = (sql: Queryable) =>
  sql`id, role, ${personOf(sql, 'sign_ins')} as person, created_at, expires_at, last_seen_at, user_agent`
const isLive = (sql: Queryable, now: Date) => sql`ended_at is null and expires_at > ${now}`

export async function addSignIn(
  sql: Queryable,
  signIn: { role: Role; personId: string | null; userAgent: string; expiresAt: Date },
  now: Date,
): Promise<SignInRow> {
  const [added] = await sql<[SignInRow]>`
    insert into sign_ins (role, person_id, user_agent, created_at, last_seen_at, expires_at)
    values (${signIn.role}, ${signIn.personId}, ${signIn.userAgent}, ${now}, ${now}, ${signIn.expiresAt})
    returning ${columns(sql)}`
  return added
}

/** It notes the use at most once a minute, so that reading the console is seldom a write. */
export async function findLiveSignIn(sql: Queryable, id: string, now: Date): Promise<SignInRow | undefined> {
  const [signIn] = await sql<SignInRow[]>`select ${columns(sql)} from sign_ins where id = ${id} and ${isLive(sql, now)}`
  if (signIn && +now - +signIn.lastSeenAt > 60_000) {
    await sql`update sign_ins set last_seen_at = ${now} where id = ${id}`.catch(ignoreFullDisk)
  }
  return signIn
}

export async function listSignIns(sql: Queryable, now: Date): Promise<SignInRow[]> {
  return sql`select ${columns(sql)} from sign_ins where ${isLive(sql, now)} order by created_at desc`
}

export async function markEnded(sql: Queryable, id: string, now: Date): Promise<SignInRow | undefined> {
  const [ended] = await sql<SignInRow[]>`
    update sign_ins set ended_at = coalesce(ended_at, ${now}) where id = ${id} returning ${columns(sql)}`
  return ended
}

export async function hasOwnerSignedIn(sql: Queryable): Promise<boolean> {
  return (await sql`select from sign_ins where role = 'owner' limit 1`).length > 0
}
