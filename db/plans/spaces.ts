import type { Queryable, Sql } from '../connection.ts'
import type { Statement } from './transaction.ts'

export interface SpaceRow {
  id: string
  planId: string
  latestRevision: number
  version: number
  commentCount: number
  storedBytes: number
  createdAt: Date
  updatedAt: Date
  closedAt: Date | null
  frozenAt: Date | null
  retainedUntil: Date | null
  fixedExpiresAt: Date | null
}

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

export function insertSpace(tx: Queryable, space: SpaceRow): Statement {
  return tx`
    insert into spaces (
      id, plan_id, latest_revision, version, comment_count, stored_bytes,
      created_at, updated_at, retained_until, fixed_expires_at
    ) values (
      ${space.id}, ${space.planId}, ${space.latestRevision}, ${space.version}, ${space.commentCount},
      ${space.storedBytes}, ${space.createdAt}, ${space.updatedAt}, ${space.retainedUntil}, ${space.fixedExpiresAt}
    )`
}

/** Locks in id order, so that two writers of several spaces cannot deadlock. */
export function lockSpaces(tx: Queryable, ids: string[]): Statement<SpaceRow> {
  return tx`select * from spaces where id = any(${ids}::uuid[]) order by id for no key update`
}

/** Saves locked spaces and tells every server that watches them. */
export function saveSpaces(tx: Queryable, spaces: SpaceRow[]): Statement {
  const column = <K extends keyof SpaceRow>(key: K): SpaceRow[K][] => spaces.map((space) => space[key])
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

/** Deletes locked spaces with all that they hold, and returns the bytes that this frees. */
export async function deleteSpaces(tx: Queryable, ids: string[]): Promise<number> {
  const deleted = await tx<{ storedBytes: number }[]>`
    with deleted as (delete from spaces where id = any(${ids}::uuid[]) returning id, stored_bytes),
    remembered as (insert into deleted_spaces select id from deleted on conflict do nothing)
    select stored_bytes, pg_notify(${changeChannel}, id::text) from deleted`
  return deleted.reduce((sum, space) => sum + space.storedBytes, 0)
}

/** `onListening` also runs after a lost connection is back: changes in between were missed. */
export async function listenForChanges(
  sql: Sql,
  onChange: (spaceId: string) => void,
  onListening: () => void,
): Promise<void> {
  await sql.listen(changeChannel, onChange, onListening)
}
