import type { DeviceStatus, JournalStatus } from '../../protocol/usage/uploads.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { DeviceRow } from '../team/devices.ts'

export interface JournalIdentity {
  folder: string
  history?: string | undefined
}

export interface FoundProject {
  id: string
  personId: string
  /** False if only the folder led to it. */
  hasHistory: boolean
}

/** The Project that has this history, else the one that this Person last sent from a folder of this name. */
export async function findProject(
  sql: Queryable,
  personId: string,
  { folder, history }: JournalIdentity,
): Promise<FoundProject | undefined> {
  const byHistory = sql`(select project_id from histories where hash = ${history ?? null})`
  const [project] = await sql<FoundProject[]>`
    select id, person_id, ${byHistory} is not null as has_history from projects
    where id = coalesce(${byHistory}, (
      select project_id from journals join devices on devices.id = device_id
      where person_id = ${personId} and folder = ${folder} and project_id is not null
      order by reported_at desc limit 1
    ))`
  return project
}

const newProjectsLock = 0x70726f6a

/** Two first uploads of one journal, on any servers, must not make two Projects. */
export async function lockNewProjects(tx: Transaction): Promise<void> {
  await tx`select pg_advisory_xact_lock(${newProjectsLock})`
}

/** Exported ids are made from the Project's. So one that a restore has lost gets the same id when its history returns. */
export async function addProject(
  tx: Transaction,
  personId: string,
  { name, history }: { name: string; history?: string | undefined },
  now: Date,
): Promise<string> {
  // The two eights make it a valid UUID of version 8.
  const idOfHistory = tx`
    select overlay(overlay(left(hex, 32) placing '8' from 13) placing '8' from 17)::uuid
    from keys, encode(sha256(secret || convert_to(${history ?? null}, 'UTF8')), 'hex') as hex
    where name = 'reference'`
  const [{ id }] = await tx<[{ id: string }]>`
    insert into projects (id, person_id, name, created_at)
    values (coalesce((${idOfHistory}), gen_random_uuid()), ${personId}, ${name}, ${now}) returning id`
  return id
}

export async function addHistory(tx: Transaction, hash: string, projectId: string): Promise<void> {
  await tx`insert into histories (hash, project_id) values (${hash}, ${projectId}) on conflict do nothing`
}

/** Notes which Project a device's folder holds. The Project takes its name from its own Person alone. */
export async function linkJournal(
  sql: Queryable,
  device: DeviceRow,
  { folder, name, projectId }: { folder: string; name: string; projectId: string | null },
  now: Date,
): Promise<void> {
  await sql`
    update projects set name = ${name}
    where id = ${projectId} and person_id = ${device.person.id} and not is_renamed and name <> ${name}`
  await sql`
    insert into journals (device_id, folder, project_id, name, reported_at)
    values (${device.id}, ${folder}, ${projectId}, ${name}, ${now})
    on conflict (device_id, folder) do update
    set project_id = excluded.project_id, name = excluded.name, reported_at = excluded.reported_at`
}

/** The journals are linked already. Those that the status leaves out are no longer selected. */
export async function saveStatus(sql: Queryable, deviceId: string, status: DeviceStatus): Promise<void> {
  const column = <K extends keyof JournalStatus>(key: K) => status.journals.map((journal) => journal[key])
  await sql.batch([
    sql`
      update devices set collector_version = ${status.collectorVersion}, unselected_projects = ${status.unselectedProjects}
      where id = ${deviceId}`,
    sql`update journals set is_selected = false where device_id = ${deviceId} and folder <> all(${column('folder')}::text[])`,
    sql`
      update journals set
        is_selected = true, state = told.state, torn_tail = told.torn_tail, recording = told.recording,
        read_to_end_at = case when is_read_to_end then reported_at else read_to_end_at end,
        exported_by_wld = told.exported_by_wld
      from unnest(
        ${column('folder')}::text[], ${column('state')}::text[], ${column('tornTail')}::bool[], ${column('recording')}::bool[],
        ${column('isReadToEnd').map(Boolean)}::bool[], ${column('exportedByWld').map(Boolean)}::bool[]
      ) as told (folder, state, torn_tail, recording, is_read_to_end, exported_by_wld)
      where device_id = ${deviceId} and journals.folder = told.folder`,
  ])
}

export async function findCursor(sql: Queryable, history: string, deviceId: string): Promise<number> {
  const [cursor] = await sql<{ throughLine: number }[]>`
    select through_line from history_cursors where history = ${history} and device_id = ${deviceId}`
  return cursor?.throughLine ?? 0
}

export async function saveCursor(tx: Transaction, history: string, deviceId: string, line: number): Promise<void> {
  await tx`
    insert into history_cursors (history, device_id, through_line) values (${history}, ${deviceId}, ${line})
    on conflict (history, device_id) do update set through_line = excluded.through_line`
}
