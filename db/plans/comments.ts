import type { Queryable } from '../connection.ts'
import type { Statement } from './transaction.ts'

export interface CommentRow {
  id: string
  spaceId: string
  revision: number
  /** Null once deleted. */
  ciphertext: string | null
  resolved: boolean
  linkId: string | null
  authorId: string | null
  requestId: string | null
  version: number
  createdAt: Date
  updatedAt: Date
  editedAt: Date | null
}

export function insertComments(tx: Queryable, rows: CommentRow[]): Statement {
  const column = <K extends keyof CommentRow>(key: K): CommentRow[K][] => rows.map((row) => row[key])
  return tx`
    insert into comments (
      id, space_id, revision, ciphertext, link_id, author_id, request_id, version, created_at, updated_at, resolved
    )
    select *, created_at, false from unnest(
      ${column('id')}::uuid[], ${column('spaceId')}::uuid[], ${column('revision')}::int[],
      ${column('ciphertext')}::text[], ${column('linkId')}::uuid[], ${column('authorId')}::text[],
      ${column('requestId')}::uuid[], ${column('version')}::bigint[], ${column('createdAt')}::timestamptz[]
    ) as added (id, space_id, revision, ciphertext, link_id, author_id, request_id, version, created_at)`
}

export function saveComment(tx: Queryable, row: CommentRow): Statement {
  return tx`
    update comments set
      ciphertext = ${row.ciphertext}, resolved = ${row.resolved}, version = ${row.version},
      updated_at = ${row.updatedAt}, edited_at = ${row.editedAt}
    where id = ${row.id}`
}

export async function findComment(tx: Queryable, spaceId: string, id: string): Promise<CommentRow | undefined> {
  return (await tx<CommentRow[]>`select * from comments where id = ${id} and space_id = ${spaceId}`)[0]
}

export async function findCommentsByRequest(
  tx: Queryable,
  wanted: { spaceId: string; requestId: string }[],
): Promise<CommentRow[]> {
  const [spaceIds, requestIds] = [wanted.map((row) => row.spaceId), wanted.map((row) => row.requestId)]
  return tx<CommentRow[]>`
    select comments.* from unnest(${spaceIds}::uuid[], ${requestIds}::uuid[]) as wanted (space_id, request_id),
    lateral (
      select * from comments where space_id = wanted.space_id and request_id = wanted.request_id limit 1
    ) comments`
}

export async function listComments(sql: Queryable, spaceId: string, revision: number): Promise<CommentRow[]> {
  return sql<CommentRow[]>`
    select * from comments where space_id = ${spaceId} and revision = ${revision} and ciphertext is not null
    order by created_at, id`
}

export async function commentBytesOf(tx: Queryable, spaceIds: string[]): Promise<Map<string, number>> {
  const sums = await tx<{ spaceId: string; bytes: number | null }[]>`
    select space_id, sum(octet_length(ciphertext)) as bytes from comments
    where space_id = any(${spaceIds}::uuid[]) group by space_id`
  return new Map(sums.map(({ spaceId, bytes }) => [spaceId, bytes ?? 0]))
}

/** Deleted ones too. */
export async function listChangedComments(sql: Queryable, spaceId: string, since: number): Promise<CommentRow[]> {
  return sql<
    CommentRow[]
  >`select * from comments where space_id = ${spaceId} and version > ${since} order by created_at, id`
}
