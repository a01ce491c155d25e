// What was revoked, deleted or cleared stays so when a backup from before is restored over the database.
// db/exporters/kept-terms.ts does the same for destinations.

import { cancelProjectExports } from '../../db/exporters/clears.ts'
import type { Transaction } from '../connection.ts'
import { discardLedger } from '../usage/clear.ts'
import { type KeptOfPlans, keepPlanDecisions, rememberedOfPlans } from './plan-decisions.ts'

/** What the backup had, and what stays ended all the same. */
export interface Kept extends KeptOfPlans {
  revokedDevices: number
  removedPeople: number
  clearedProjects: number
}

// Each becomes a temporary table, so memory does not grow with them. Columns are named: the schema may be newer.
const remembered = {
  ...rememberedOfPlans,
  keys: 'name, secret from keys',
  people: 'id, name, created_at, removed_at from people',
  devices: 'id, person_id, name, is_local, connected_at, last_seen_at, revoked_at, is_waiting from devices',
  projects: 'id, person_id, name, is_renamed, created_at, cleared_at from projects',
  histories: 'hash, project_id from histories',
  audit_entries: 'id, at, position, action, subject, channel, name, address from audit_entries',
}

/** Before the database's tables are dropped. */
export async function rememberDecisions(tx: Transaction): Promise<void> {
  for (const [name, query] of Object.entries(remembered)) {
    await tx.unsafe(`create temporary table former_${name} on commit drop as select ${query}; analyze former_${name}`)
  }
}

/** Whether the former database and the backup agree on this key, or both lack it. */
export async function sharesKey(tx: Transaction, name: string): Promise<boolean> {
  const same = await tx`
    select where (select secret from keys where name = ${name})
      is not distinct from (select secret from former_keys where name = ${name})`
  return same.length > 0
}

/** Whether the former database saw this backup taken, or was restored since. A disk snapshot from before did neither. */
export async function outlivedBackup(tx: Transaction, madeAt: Date): Promise<boolean> {
  const signs = await tx`
    select from former_audit_entries
    where action = 'backed_up' and at = ${madeAt} or action = 'restored' and at >= ${madeAt} limit 1`
  return signs.length > 0
}

export async function keepDecisions(tx: Transaction, rowBytes: number): Promise<Kept> {
  const kept = {
    ...(await keepPlanDecisions(tx, rowBytes)),
    ...(await keepTeam(tx)),
    clearedProjects: await keepClears(tx),
  }
  await tx`
    insert into audit_entries (id, at, position, action, subject, channel, name, address)
    select * from former_audit_entries on conflict do nothing`
  return kept
}

/** Those who joined after the backup stay too, so that their collectors can send everything again. */
async function keepTeam(tx: Transaction): Promise<Pick<Kept, 'revokedDevices' | 'removedPeople'>> {
  const removed = await tx`
    update people set removed_at = former.removed_at from former_people as former
    where former.id = people.id and people.removed_at is null and former.removed_at is not null`
  await tx`
    insert into people (id, name, created_at, removed_at)
    select id, name || case when removed_at is null and exists (
      select from people where lower(name) = lower(former.name) and removed_at is null
    ) then ' (' || left(id::text, 8) || ')' else '' end, created_at, removed_at
    from former_people as former on conflict (id) do nothing`
  const revoked = await tx`
    update devices set revoked_at = coalesce(
      (select revoked_at from former_devices where id = devices.id), (select removed_at from people where id = person_id)
    ) where revoked_at is null and (
      id in (select id from former_devices where revoked_at is not null)
      or person_id in (select id from people where removed_at is not null)
    )`
  await tx`
    insert into devices (id, person_id, name, is_local, connected_at, last_seen_at, revoked_at)
    select former.id, person_id, former.name, is_local, connected_at, last_seen_at, coalesce(revoked_at, removed_at)
    from former_devices as former join people on people.id = person_id on conflict do nothing`
  return { revokedDevices: revoked.count, removedPeople: removed.count }
}

/**
 * A Project that the backup lacks is put back, empty: an upload drops rows from before its clear, and what it exported
 * is found by its id.
 */
async function keepClears(tx: Transaction): Promise<number> {
  const cleared = await tx<{ id: string; clearedAt: Date }[]>`
    select id, former.cleared_at from former_projects as former join projects using (id)
    where former.cleared_at > coalesce(projects.cleared_at, '-infinity')`
  for (const { id, clearedAt } of cleared) {
    await discardLedger(tx, id, clearedAt)
    await cancelProjectExports(tx, id)
  }
  await tx`
    insert into projects (id, person_id, name, is_renamed, created_at, cleared_at)
    select * from former_projects on conflict do nothing`
  await tx`
    insert into histories (hash, project_id)
    select * from former_histories on conflict do nothing`
  return cleared.length
}
