import { eq, inArray } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { devices, people } from '../schema/team.ts'
import { projects } from '../schema/usage.ts'

/** Names devices or Projects for an audit entry, each as "name (person)". Unknown ids are left out. */
export async function labelsOf(sql: Queryable, kind: 'devices' | 'projects', ids: string[]): Promise<string[]> {
  const table = { devices, projects }[kind]
  const rows = await orm(sql)
    .select({ name: table.name, person: people.name })
    .from(table)
    .innerJoin(people, eq(people.id, table.personId))
    .where(inArray(table.id, ids))
  return rows.map(({ name, person }) => `${name} (${person})`).sort()
}
