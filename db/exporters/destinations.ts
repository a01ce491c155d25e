import type { CredentialField } from '../../protocol/exporters/contract.ts'
import type { Trouble } from '../../protocol/exporters/parcels.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'

export interface DestinationRow {
  id: string
  name: string
  exporterId: string
  endpoint: string
  externalProject: string
  targetId: number
  sendNames: boolean
  sealedCredentials: Buffer | null
  savedKeys: string[]
  revision: number
  trouble: Trouble | null
  nextReadAt: Date | null
  lastAttemptAt: Date | null
  /** These two are the exporter's, and null if it has been removed. */
  digest: string | null
  fields: CredentialField[] | null
}

function selectDestinations(sql: Queryable): Fragment {
  return sql`
    select destinations.*, external_project, digest, exporters.credentials as fields
    from destinations
    join export_targets on export_targets.id = target_id
    left join exporters on exporters.id = exporter_id`
}

export async function listDestinations(sql: Queryable): Promise<DestinationRow[]> {
  return sql`${selectDestinations(sql)} order by lower(name)`
}

export async function findDestination(sql: Queryable, id: string): Promise<DestinationRow | undefined> {
  const [destination] = await sql<DestinationRow[]>`${selectDestinations(sql)} where destinations.id = ${id}`
  return destination
}

/** Read by a second statement, which sees all that the lock's last holder did. */
export async function lockDestination(tx: Transaction, id: string): Promise<DestinationRow | undefined> {
  const [, [destination]] = await tx.batch([
    tx`select from destinations where id = ${id} for update`,
    tx<DestinationRow[]>`${selectDestinations(tx)} where destinations.id = ${id}`,
  ])
  return destination
}

export async function findOrAddTarget(tx: Transaction, endpoint: string, externalProject: string): Promise<number> {
  const [{ id }] = await tx<[{ id: number }]>`
    insert into export_targets (endpoint, external_project) values (${endpoint}, ${externalProject})
    on conflict (endpoint, external_project) do update set endpoint = excluded.endpoint returning id`
  return id
}

export async function findNameAtTarget(tx: Transaction, targetId: number): Promise<string | undefined> {
  const [destination] = await tx<{ name: string }[]>`select name from destinations where target_id = ${targetId}`
  return destination?.name
}

export type SavedCredentials = Pick<DestinationRow, 'sealedCredentials' | 'savedKeys'>
type Settings = Pick<DestinationRow, 'id' | 'name' | 'exporterId' | 'endpoint' | 'targetId' | 'sendNames'> &
  SavedCredentials

/** False if the name is taken. */
export async function insertDestination(tx: Transaction, it: Settings): Promise<boolean> {
  const added = await tx`
    insert into destinations (id, name, exporter_id, endpoint, target_id, send_names, sealed_credentials, saved_keys)
    values (
      ${it.id}, ${it.name}, ${it.exporterId}, ${it.endpoint}, ${it.targetId}, ${it.sendNames},
      ${it.sealedCredentials}, ${it.savedKeys}::text[]
    ) on conflict do nothing`
  return added.count > 0
}

/** Also ends any pause and any wait. */
export async function restartDestination(tx: Transaction, it: Settings): Promise<void> {
  await tx`
    update destinations set
      endpoint = ${it.endpoint}, target_id = ${it.targetId},
      sealed_credentials = ${it.sealedCredentials}, saved_keys = ${it.savedKeys}::text[],
      revision = revision + 1, trouble = null, next_read_at = null
    where id = ${it.id}`
}

export async function setSendNames(tx: Transaction, id: string, sendNames: boolean): Promise<void> {
  await tx`update destinations set send_names = ${sendNames} where id = ${id}`
}

export async function deleteDestination(tx: Transaction, id: string): Promise<void> {
  await tx`delete from destinations where id = ${id}`
}

type Revision = Pick<DestinationRow, 'id' | 'revision'>

const asJson = (trouble: Trouble | null): string | null => trouble && JSON.stringify(trouble)

/** False if the settings or the trouble are no longer those of `before`. */
export async function setTrouble(
  sql: Queryable,
  before: Revision & Pick<DestinationRow, 'trouble'>,
  trouble: Trouble | null,
): Promise<boolean> {
  const set = await sql`
    update destinations set trouble = ${asJson(trouble)}::text::jsonb
    where id = ${before.id} and revision = ${before.revision}
      and trouble is not distinct from ${asJson(before.trouble)}::text::jsonb`
  return set.count > 0
}

export async function setNextRead(sql: Queryable, { id, revision }: Revision, at: Date): Promise<void> {
  await sql`update destinations set next_read_at = ${at} where id = ${id} and revision = ${revision}`
}

export async function noteAttempt(tx: Transaction, id: string, now: Date): Promise<void> {
  await tx`update destinations set last_attempt_at = ${now} where id = ${id}`
}
