// How an entry names what it tells of.
import type { Queryable } from '../connection.ts'

/** As "name (person)". Unknown ids are left out. */
export async function labelsOf(tx: Queryable, table: 'devices' | 'projects', ids: string[]): Promise<string[]> {
  const rows = await tx<{ label: string }[]>`
    select owned.name || ' (' || people.name || ')' as label
    from ${tx(table)} as owned join people on people.id = person_id
    where owned.id = any(${ids}::uuid[]) order by 1`
  return rows.map(({ label }) => label)
}

export async function nameOfPerson(tx: Queryable, id: string | null): Promise<string | undefined> {
  return (await tx<{ name: string }[]>`select name from people where id = ${id}`)[0]?.name
}
