// Grows a team by copying a sample's sums in SQL. Sending 10M rows would take longer than all the other suites together.
import type { Sql } from '../../../db/connection.ts'
import { sumTableNames } from '../../../db/usage/sums.ts'
import type { Laptop } from './laptops.ts'

/**
 * Gives each laptop a copy of the Projects of one of the sample's people, in turn, with runs and Plans of its own. It
 * copies all that a report reads, and not the rows themselves.
 */
export async function copyUsage(sql: Sql, samplePeople: string[], laptops: Laptop[]): Promise<void> {
  const originals = laptops.map((_, index) => samplePeople[index % samplePeople.length] as string)
  await sql.begin(async (tx) => {
    await tx`
      create temporary table copies on commit drop as
      select id as original_id, generation as original_generation, gen_random_uuid() as project_id,
        nextval(pg_get_serial_sequence('projects', 'generation')) as new_generation, new_person_id, new_device_id
      from unnest(
        ${originals}::uuid[], ${laptops.map((it) => it.personId)}::uuid[], ${laptops.map((it) => it.deviceId)}::uuid[]
      ) as given (person_id, new_person_id, new_device_id) join projects using (person_id)`
    const copy = async (table: string, join: string, changes: Record<string, string>): Promise<void> => {
      const columns = await tx<{ name: string }[]>`
        select attname as name from pg_attribute
        where attrelid = ${table}::text::regclass and attnum > 0 and not attisdropped order by attnum`
      const values = columns.map(({ name }) => changes[name] ?? `original.${name}`)
      await tx.unsafe(`
        insert into ${table} select copied.* from copies, lateral (
          select ${values} from ${table} as original where original.${join} offset 0
        ) as copied`)
    }
    const own = { generation: 'new_generation', person_id: 'new_person_id', device_id: 'new_device_id' }
    await copy('projects', 'id = original_id', { ...own, id: 'copies.project_id', summed_through_block: '0' })
    await copy('journals', 'project_id = original_id', { ...own, project_id: 'copies.project_id' })
    const ownId = (column: string): string =>
      `case when ${column} = '' then '' else overlay(${column} placing to_hex(new_generation) from 1) end`
    const name = `case figure when 'published_change' then ${ownId('name')} else name end`
    for (const table of [...sumTableNames, 'usage_boundaries']) {
      const ids = { run: ownId('run'), plan: ownId('plan'), ...(table === 'usage_counts' && { name }) }
      await copy(table, 'generation = original_generation', { ...own, ...ids })
    }
  })
  // On a server that had gathered these over a year, autovacuum would have done this.
  await sql`vacuum analyze`
  await sql`checkpoint`
}
