import type { Queryable, Sql } from '../connection.ts'
import { recordDecision } from '../decisions.ts'
import { orm } from '../orm.ts'
import { spaces } from '../schema/plans.ts'
import { chargeStorage } from './storage.ts'
import type { Statement } from './transaction.ts'

export type SpaceRow = typeof spaces.$inferSelect

const changeChannel = 'space_changed'

export interface SpaceWithRevisions extends SpaceRow {
  /** When revision 1, 2, … was made. */
  revisionTimes: Date[]
}

export async function findSpaces(sql: Queryable, ids: readonly string[]): Promise<SpaceWithRevisions[]> {
  return sql<SpaceWithRevisions[]>`
    select *, array(select created_at from revisions where space_id = spaces.id order by revision) as revision_times
    from spaces where id = any(${ids}::uuid[])`
}

export async function insertSpace(tx: Queryable, space: SpaceRow): Promise<void> {
  await orm(tx).insert(spaces).values(space)
}

/** Locks in id order, so that two writers of several spaces cannot deadlock. */
export function lockSpaces(tx: Queryable, ids: string[]): Statement<SpaceRow> {
  return tx`select * from spaces where id = any(${ids}::uuid[]) order by id for no key update`
}

/** Saves locked spaces and tells every server that watches them. */
export function saveSpaces(tx: Queryable, rows: SpaceRow[]): Statement {
  const column = <K extends keyof SpaceRow>(key: K): SpaceRow[K][] => rows.map((row) => row[key])
  return tx`
    update spaces set
      latest_revision = next.latest_revision, version = next.version, comment_count = next.comment_count,
      stored_bytes = next.stored_bytes, updated_at = next.updated_at, closed_at = next.closed_at,
      retained_until = next.retained_until
    from unnest(
      ${column('id')}::uuid[], ${column('latestRevision')}::int[], ${column('version')}::bigint[],
      ${column('commentCount')}::int[], ${column('storedBytes')}::bigint[], ${column('updatedAt')}::timestamptz[],
      ${column('closedAt')}::timestamptz[], ${column('retainedUntil')}::timestamptz[]
    ) as next (id, latest_revision, version, comment_count, stored_bytes, updated_at, closed_at, retained_until)
    where spaces.id = next.id and spaces.id = any(${column('id')}::uuid[])
    returning pg_notify(${changeChannel}, spaces.id::text)`
}

/** Tells caches and open pages that locked spaces have changed, and leaves the time of their last write as it is. */
export function raiseVersions(tx: Queryable, locked: SpaceRow[]): Statement {
  const raised = locked.map((space) => ({ ...space, version: space.version + 1 }))
  return saveSpaces(tx, raised)
}

/** Deletes locked spaces with all that they hold, and gives their bytes back. */
export async function deleteSpaces(tx: Queryable, ids: string[], at: Date): Promise<void> {
  const deleted = await tx<{ storedBytes: number }[]>`
    with deleted as (delete from spaces where id = any(${ids}::uuid[]) returning id, stored_bytes)
    select stored_bytes, pg_notify(${changeChannel}, id::text) from deleted`
  const decisions = ids.map((subject) => ({ kind: 'space_deleted', subject }) as const)
  await recordDecision(tx, at, decisions)
  await chargeStorage(tx, -deleted.reduce((sum, space) => sum + space.storedBytes, 0), 0)
}

/** `onListening` runs again whenever a lost connection is back, so that the caller can catch up on what it missed. */
export async function listenForChanges(
  sql: Sql,
  onChange: (spaceId: string) => void,
  onListening: () => void,
): Promise<void> {
  await sql.listen(changeChannel, onChange, onListening)
}
