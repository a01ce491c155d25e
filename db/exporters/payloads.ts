import { eq, inArray } from 'drizzle-orm'
import type { ItemState, Names } from '../../protocol/exporters/outbox.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import type { exportPayloads } from '../schema/exporters.ts'
import { people } from '../schema/team.ts'
import { projects } from '../schema/usage.ts'

export type Payload = typeof exportPayloads.$inferSelect

type Project = Pick<typeof projects.$inferSelect, 'id' | 'personId' | 'source'>

/** Returns the team's key for references, the Project, and which of the blocks have a payload already. */
export async function findPayloadInputs(
  tx: Transaction,
  { projectId, generation }: { projectId: string; generation: number },
  blocks: number[],
): Promise<Project & { key: Buffer; made: number[] }> {
  const [inputs] = await tx<[Project & { key: Buffer; made: number[] }]>`
    select secret as key, id, person_id, source,
      to_json(array(select block from export_payloads where generation = ${generation} and block = any(${blocks}::bigint[]))) as made
    from keys, projects where keys.name = 'reference' and projects.id = ${projectId}`
  return inputs
}

/** Give the payloads in the order of their blocks, so that two destinations cannot deadlock. */
export async function addPayloads(tx: Transaction, payloads: Payload[]): Promise<void> {
  // Each gets its own statement, because an array of bytes would travel as escaped text.
  await Promise.all(
    payloads.map(
      ({ generation, block, lines }) => tx`
        insert into export_payloads (generation, block, lines) values (${generation}, ${block}, ${lines}) on conflict do nothing`,
    ),
  )
}

export function findPayloads(tx: Transaction, wanted: Omit<Payload, 'lines'>[]): Promise<Payload[]> {
  // The offset keeps the planner to one index lookup for each block.
  return tx`
    select found.* from (
      select distinct * from unnest(${wanted.map((it) => it.generation)}::int[], ${wanted.map((it) => it.block)}::bigint[])
    ) as wanted (generation, block), lateral (
      select * from export_payloads where generation = wanted.generation and block = wanted.block offset 0
    ) as found`
}

/** Deletes up to `most` payloads whose entries are all in these states with nothing due. Returns how many. */
export async function deleteUnusedPayloads(
  sql: Queryable,
  settled: readonly ItemState[],
  most: number,
): Promise<number> {
  const deleted = await sql`
    delete from export_payloads where (generation, block) in (
      select generation, block from export_payloads as payload
      where not exists (
        select from export_outbox
        where target_id = any(array(select distinct target_id from export_addresses)) and block = payload.block
          and (due_at is not null or state <> all(${settled}::text[]))
        offset 0
      )
      limit ${most} for update skip locked
    )`
  return deleted.count
}

export type DescribedProject = Project & Names

export async function describeProjects(
  tx: Transaction,
  entries: { projectId: string }[],
): Promise<Map<string, DescribedProject>> {
  const ids = [...new Set(entries.map(({ projectId }) => projectId))]
  const { id, personId, source, name: projectName } = projects
  const described = await orm(tx)
    .select({ id, personId, source, projectName, personName: people.name })
    .from(projects)
    .innerJoin(people, eq(people.id, personId))
    .where(inArray(id, ids))
  return new Map(described.map((project) => [project.id, project]))
}
