import { eq, inArray } from 'drizzle-orm'
import type { Names } from '../../protocol/exporters/outbox.ts'
import type { Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import type { exportPayloads } from '../schema/exporters.ts'
import { people } from '../schema/team.ts'
import { projects } from '../schema/usage.ts'

export type Payload = typeof exportPayloads.$inferSelect

/** Returns the team's key for references, the Project's person, and which of the blocks have a payload already. */
export async function findPayloadInputs(
  tx: Transaction,
  { projectId, ledger }: { projectId: string; ledger: number },
  blocks: number[],
): Promise<{ key: Buffer; personId: string; made: number[] }> {
  const [inputs] = await tx<[{ key: Buffer; personId: string; made: number[] }]>`
    select secret as key, person_id,
      to_json(array(select block from export_payloads where ledger = ${ledger} and block = any(${blocks}::bigint[]))) as made
    from keys, projects where keys.name = 'reference' and projects.id = ${projectId}`
  return inputs
}

/** Give the payloads in the order of their blocks, so that two destinations cannot deadlock. */
export async function addPayloads(tx: Transaction, payloads: Payload[]): Promise<void> {
  // Each gets its own statement, because an array of bytes would travel as escaped text.
  await Promise.all(
    payloads.map(
      ({ ledger, block, lines }) => tx`
        insert into export_payloads (ledger, block, lines) values (${ledger}, ${block}, ${lines}) on conflict do nothing`,
    ),
  )
}

export function findPayloads(tx: Transaction, wanted: Omit<Payload, 'lines'>[]): Promise<Payload[]> {
  return tx`
    select ledger, block, (select lines from export_payloads where ledger = wanted.ledger and block = wanted.block)
    from (
      select distinct * from unnest(${wanted.map((it) => it.ledger)}::int[], ${wanted.map((it) => it.block)}::bigint[])
    ) as wanted (ledger, block)`
}

export async function namesByProject(tx: Transaction, entries: { projectId: string }[]): Promise<Map<string, Names>> {
  const ids = [...new Set(entries.map(({ projectId }) => projectId))]
  const named = await orm(tx)
    .select({ id: projects.id, projectName: projects.name, personName: people.name })
    .from(projects)
    .innerJoin(people, eq(people.id, projects.personId))
    .where(inArray(projects.id, ids))
  return new Map(named.map(({ id, ...names }) => [id, names]))
}
