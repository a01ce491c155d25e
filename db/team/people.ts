import { PostgresError } from 'postgres'
import type { Person } from '../../protocol/team/console.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Dated, Fragment } from '../rows.ts'

/** The person that a `person_id` column refers to, as a `Named`, or null. */
export function personOf(sql: Queryable, table: string): Fragment {
  return sql`(select json_build_object('id', id, 'name', name) from people where id = ${sql(table)}.person_id)`
}

/** Undefined if the name is taken. */
export async function addPerson(sql: Queryable, name: string, now: Date): Promise<Named | undefined> {
  const [person] = await sql<Named[]>`
    insert into people (name, created_at) values (${name}, ${now}) on conflict do nothing returning id, name`
  return person
}

/** It locks the person, so that a removal at the same moment cannot miss what the transaction gives them. */
export async function findOrAddPerson(tx: Transaction, name: string, now: Date): Promise<Named> {
  const [person] = await tx<[Named]>`
    insert into people (name, created_at) values (${name}, ${now})
    on conflict (lower(name)) where removed_at is null do update set name = people.name
    returning id, name`
  return person
}

export async function listPeople(sql: Queryable): Promise<Dated<Omit<Person, 'devices'>>[]> {
  return sql`select id, name, created_at from people where removed_at is null order by lower(name)`
}

export async function setPersonName(sql: Queryable, id: string, name: string): Promise<boolean | 'taken'> {
  try {
    return (await sql`update people set name = ${name} where id = ${id} and removed_at is null`).count > 0
  } catch (error) {
    if (error instanceof PostgresError && error.constraint_name === 'people_by_name') return 'taken'
    throw error
  }
}

/** Ends all that lets them in. False if there is no such person. */
export async function markRemoved(tx: Transaction, id: string, now: Date): Promise<boolean> {
  const removed = await tx`update people set removed_at = ${now} where id = ${id} and removed_at is null`
  // First, so that it waits for a link that is being used, and the statements after it see what that made.
  await tx`delete from one_time_links where ${id} in (person_id, made_by)`
  await tx`update devices set revoked_at = ${now} where person_id = ${id} and revoked_at is null`
  await tx`update sign_ins set ended_at = ${now} where person_id = ${id} and ended_at is null`
  return removed.count > 0
}
