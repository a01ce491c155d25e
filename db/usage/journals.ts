import { and, eq, inArray, sql as raw } from 'drizzle-orm'
import type { DeviceStatus, JournalStatus } from '../../protocol/usage/uploads.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { devices } from '../schema/team.ts'
import { histories, historyCursors, journals, projects } from '../schema/usage.ts'
import type { DeviceRow } from '../team/devices.ts'
import { renamedTo } from './projects.ts'

export interface JournalIdentity {
  folder: string
  history?: string | undefined
  replaces?: string | undefined
}

/** What the server holds of one journal of a device. */
export interface KnownJournal {
  /** The Project of the device's own person. `hasHistory` is false if the folder or the replaced history led to it. */
  project: (Pick<typeof projects.$inferSelect, 'id' | 'name' | 'isRenamed'> & { hasHistory: boolean }) | null
  /** The last line of the history that this device has sent. */
  throughLine: number
}

/** Looks up all the journals in one query, and answers in their order. */
export function findJournals(sql: Queryable, device: DeviceRow, sent: JournalIdentity[]): Promise<KnownJournal[]> {
  const column = (key: keyof JournalIdentity) => sql`${sent.map((journal) => journal[key] ?? null)}::text[]`
  return sql<KnownJournal[]>`
    select coalesce(through_line, 0) as through_line, (
      select json_build_object('id', id, 'name', name, 'isRenamed', is_renamed, 'hasHistory', rank = 1)
      from projects join (
        select project_id, case when hash = sent.history then 1 else 2 end as rank, null as reported_at
        from histories where hash in (sent.history, sent.replaces)
        union all
        select project_id, 3, reported_at from journals
        where folder = sent.folder and device_id = any(array(select id from devices where person_id = ${device.person.id}))
      ) as candidates on project_id = id
      where person_id = ${device.person.id} order by rank, reported_at desc limit 1
    ) as project
    from unnest(${column('folder')}, ${column('history')}, ${column('replaces')})
      with ordinality as sent (folder, history, replaces, position)
    left join history_cursors on history_cursors.history = sent.history and device_id = ${device.id}
    order by position`
}

/** Finds the Projects that have this history, whoever they belong to. */
export async function projectsWithHistory(sql: Queryable, history: string): Promise<string[]> {
  const found = await orm(sql).select().from(histories).where(eq(histories.hash, history))
  return found.map(({ projectId }) => projectId)
}

/** Whether anyone has a Project with the journal's history, or with one that this device has sent from its folder. */
export async function hasAnyProject(sql: Queryable, deviceId: string, journal: JournalIdentity): Promise<boolean> {
  const found = await sql`
    select from histories where hash = ${journal.history ?? null} or (
      hash in (select history from history_cursors where device_id = ${deviceId})
      and project_id in (select project_id from journals where folder = ${journal.folder})
    )`
  return found.length > 0
}

/**
 * The ids of exported items are made from their Project's id. So that id is derived from the history, and a Project
 * that a restore has lost gets it again. A second person's Project for the same history also depends on that person.
 */
export async function newProjectId(sql: Queryable, personId: string, history: string | undefined): Promise<string> {
  const seeds = history ? [history, `${history} ${personId}`] : []
  // The two eights make a valid UUID of version 8.
  const [{ id }] = await sql<[{ id: string }]>`
    select coalesce((
      select id from keys, unnest(${seeds}::text[]) as seed,
        encode(sha256(secret || convert_to(seed, 'UTF8')), 'hex') as hex,
        cast(overlay(overlay(left(hex, 32) placing '8' from 13) placing '8' from 17) as uuid) as id
      where name = 'reference' and id not in (select id from projects) order by length(seed) limit 1
    ), gen_random_uuid()) as id`
  return id
}

export async function addProject(
  tx: Transaction,
  project: Pick<typeof projects.$inferInsert, 'id' | 'personId' | 'name' | 'source' | 'createdAt'>,
): Promise<void> {
  await orm(tx).insert(projects).values(project).onConflictDoNothing()
}

export async function addHistory(tx: Transaction, hash: string, projectId: string): Promise<void> {
  await orm(tx).insert(histories).values({ hash, projectId }).onConflictDoNothing()
}

export async function saveLaptopsProjectName(tx: Transaction, id: string, name: string): Promise<void> {
  const isNamedByLaptop = and(eq(projects.id, id), eq(projects.isRenamed, false))
  await orm(tx).update(projects).set(renamedTo(name)).where(isNamedByLaptop)
}

/** Notes which Project a folder holds, and how far the device has sent its history. */
export async function saveUpload(
  tx: Transaction,
  journal: Pick<
    typeof journals.$inferSelect,
    'deviceId' | 'folder' | 'projectId' | 'name' | 'source' | 'reportedAt' | 'clockAheadMs'
  >,
  sent: Pick<typeof historyCursors.$inferSelect, 'history' | 'throughLine'>,
): Promise<void> {
  const db = orm(tx)
  const lastBlock = raw<number>`(
    select coalesce(max(id), 0) from usage_blocks where generation = (select generation from projects where id = ${journal.projectId})
  )`
  const cursor = { ...sent, lastBlock }
  await Promise.all([
    db
      .insert(journals)
      .values(journal)
      .onConflictDoUpdate({ target: [journals.deviceId, journals.folder], set: { ...journal, isSelected: true } }),
    db
      .insert(historyCursors)
      .values({ ...cursor, deviceId: journal.deviceId })
      .onConflictDoUpdate({ target: [historyCursors.history, historyCursors.deviceId], set: cursor }),
  ])
}

/** Notes that the device says it has sent a history through this line, which is more than the server has. */
export async function saveClaimedLine(
  tx: Transaction,
  history: string,
  deviceId: string,
  claimedLine: number,
): Promise<void> {
  await orm(tx)
    .insert(historyCursors)
    .values({ history, deviceId, throughLine: 0, claimedLine })
    .onConflictDoUpdate({
      target: [historyCursors.history, historyCursors.deviceId],
      set: { claimedLine: raw`greatest(${historyCursors.claimedLine}, ${claimedLine})` },
    })
}

/** Replaces what is known of a device's selected journals of these sources, with three statements for any number. */
export async function saveJournals(
  tx: Transaction,
  deviceId: string,
  sources: readonly string[],
  selected: (JournalStatus & { projectId: string | null })[],
  now: Date,
): Promise<void> {
  const column = <K extends keyof (typeof selected)[number]>(key: K) => selected.map((journal) => journal[key] ?? null)
  const isLeftOut = tx`
    device_id = ${deviceId} and source = any(${[...sources]}::text[]) and folder <> all(${column('folder')}::text[])`
  await tx.batch([
    // A Project that is now reported under another folder was renamed on the laptop.
    tx`delete from journals where ${isLeftOut} and project_id = any(${column('projectId')}::uuid[])`,
    tx`update journals set is_selected = false where ${isLeftOut} and is_selected`,
    tx`
      insert into journals (
        device_id, reported_at, folder, project_id, name, state, torn_tail, recording, exported_by_wld, read_to_end_at,
        source
      )
      select distinct on (folder) ${deviceId}::uuid, ${now}::timestamptz, folder, project_id, name, state, torn_tail,
        recording, is_exported is true, case when is_read_to_end then ${now}::timestamptz end, coalesce(source, 'wld')
      from unnest(
        ${column('folder')}::text[], ${column('projectId')}::uuid[], ${column('name')}::text[], ${column('state')}::text[],
        ${column('tornTail')}::bool[], ${column('recording')}::bool[], ${column('exportedByWld')}::bool[],
        ${column('isReadToEnd')}::bool[], ${column('source')}::text[]
      ) as sent (folder, project_id, name, state, torn_tail, recording, is_exported, is_read_to_end, source)
      on conflict (device_id, folder) do update set
        is_selected = true, reported_at = excluded.reported_at, project_id = excluded.project_id, name = excluded.name,
        state = excluded.state, torn_tail = excluded.torn_tail, recording = excluded.recording,
        exported_by_wld = excluded.exported_by_wld,
        read_to_end_at = coalesce(excluded.read_to_end_at, journals.read_to_end_at)`,
  ])
}

export async function markDeselected(sql: Queryable, deviceId: string, folders: string[]): Promise<void> {
  const areNamed = and(eq(journals.deviceId, deviceId), inArray(journals.folder, folders))
  await orm(sql).update(journals).set({ isSelected: false }).where(areNamed)
}

export async function saveCollector(sql: Queryable, deviceId: string, status: DeviceStatus): Promise<void> {
  const { collectorVersion, unselectedProjects } = status
  await orm(sql).update(devices).set({ collectorVersion, unselectedProjects }).where(eq(devices.id, deviceId))
}

export async function saveLastRowTime(sql: Queryable, deviceId: string, at: Date): Promise<void> {
  const lastRowAt = raw`greatest(${devices.lastRowAt}, ${at})`
  await orm(sql).update(devices).set({ lastRowAt }).where(eq(devices.id, deviceId))
}
