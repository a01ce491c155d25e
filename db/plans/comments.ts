import { and, desc, eq, gt, inArray, isNotNull, lt, or, sql as raw, type SQL } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { comments } from '../schema/plans.ts'
import type { Statement } from './transaction.ts'

export type CommentRow = typeof comments.$inferSelect
export type LiveCommentRow = CommentRow & { ciphertext: string }

const isNotDeleted = isNotNull(comments.ciphertext)
const threadId = raw`coalesce(${comments.replyTo}, ${comments.id})`

/** One prepared statement serves any number of rows, which the builder's `values` would not. */
export function insertComments(tx: Queryable, rows: CommentRow[]): Statement {
  const column = <K extends keyof CommentRow>(key: K): CommentRow[K][] => rows.map((row) => row[key])
  return tx`
    insert into comments (
      id, space_id, revision, ciphertext, link_id, author_id, request_id, reply_to, is_reminder, verdict_on, version,
      person_id, person_name, created_at, updated_at, resolved
    )
    select *, created_at, false from unnest(
      ${column('id')}::uuid[], ${column('spaceId')}::uuid[], ${column('revision')}::int[],
      ${column('ciphertext')}::text[], ${column('linkId')}::uuid[], ${column('authorId')}::text[],
      ${column('requestId')}::uuid[], ${column('replyTo')}::uuid[], ${column('isReminder')}::boolean[],
      ${column('verdictOn')}::int[], ${column('version')}::bigint[], ${column('personId')}::uuid[],
      ${column('personName')}::text[], ${column('createdAt')}::timestamptz[]
    ) as added (
      id, space_id, revision, ciphertext, link_id, author_id, request_id, reply_to, is_reminder, verdict_on, version,
      person_id, person_name, created_at
    )`
}

export function findCommentsByRequest(
  tx: Queryable,
  wanted: { spaceId: string; requestId: string }[],
): Statement<CommentRow> {
  const [spaceIds, requestIds] = [wanted.map((row) => row.spaceId), wanted.map((row) => row.requestId)]
  return tx`
    select comments.* from unnest(${spaceIds}::uuid[], ${requestIds}::uuid[]) as wanted (space_id, request_id),
    lateral (
      select * from comments where space_id = wanted.space_id and request_id = wanted.request_id limit 1
    ) comments`
}

export async function updateComments(tx: Queryable, ids: string[], change: Partial<CommentRow>): Promise<void> {
  await orm(tx).update(comments).set(change).where(inArray(comments.id, ids))
}

function selectComments(sql: Queryable, spaceId: string, condition: SQL | undefined): Promise<CommentRow[]> {
  return orm(sql)
    .select()
    .from(comments)
    .where(and(eq(comments.spaceId, spaceId), condition))
    .orderBy(comments.createdAt, comments.id)
}

function selectLive(sql: Queryable, spaceId: string, condition: SQL | undefined): Promise<LiveCommentRow[]> {
  return selectComments(sql, spaceId, and(isNotDeleted, condition)) as Promise<LiveCommentRow[]>
}

export async function findComment(tx: Queryable, spaceId: string, id: string): Promise<LiveCommentRow | undefined> {
  return (await selectLive(tx, spaceId, eq(comments.id, id)))[0]
}

export function listThread(tx: Queryable, { spaceId, id, replyTo }: CommentRow): Promise<LiveCommentRow[]> {
  return selectLive(tx, spaceId, eq(threadId, replyTo ?? id))
}

/** Lists the comments of a revision, and the earlier comments of each thread that has a reply among them. */
export function listComments(sql: Queryable, spaceId: string, revision: number): Promise<LiveCommentRow[]> {
  const isOnRevision = eq(comments.revision, revision)
  const repliedTo = orm(sql)
    .select({ id: comments.replyTo })
    .from(comments)
    .where(and(eq(comments.spaceId, spaceId), isOnRevision, isNotDeleted))
  return selectLive(sql, spaceId, or(isOnRevision, and(lt(comments.revision, revision), inArray(threadId, repliedTo))))
}

/**
 * The ids of the verdicts that stand: each person's standing one and, for each browser, the last one on the latest
 * revision that it has judged, if nobody was signed in to give it.
 */
export async function standingVerdictIds(sql: Queryable, spaceId: string): Promise<Set<string>> {
  const isLiveVerdict = and(eq(comments.spaceId, spaceId), isNotNull(comments.verdictOn), isNotDeleted)
  const columns = { id: comments.id, personId: comments.personId }
  const [ofBrowsers, ofPeople] = await Promise.all([
    orm(sql)
      .selectDistinctOn([comments.authorId], columns)
      .from(comments)
      .where(isLiveVerdict)
      .orderBy(comments.authorId, desc(comments.verdictOn), desc(comments.createdAt), desc(comments.id)),
    orm(sql)
      .select(columns)
      .from(comments)
      .where(and(isLiveVerdict, isNotNull(comments.standing))),
  ])
  return new Set([...ofBrowsers.filter(({ personId }) => !personId), ...ofPeople].map(({ id }) => id))
}

/** Lists the comments that were added, changed or deleted after a version of their space. */
export function listChangedComments(sql: Queryable, spaceId: string, since: number): Promise<CommentRow[]> {
  return selectComments(sql, spaceId, gt(comments.version, since))
}

export async function commentBytesOf(tx: Queryable, spaceIds: string[]): Promise<Map<string, number>> {
  const sums = await orm(tx)
    .select({ spaceId: comments.spaceId, bytes: raw<number>`sum(octet_length(${comments.ciphertext}))` })
    .from(comments)
    .where(and(inArray(comments.spaceId, spaceIds), isNotDeleted))
    .groupBy(comments.spaceId)
  return new Map(sums.map(({ spaceId, bytes }) => [spaceId, bytes]))
}
