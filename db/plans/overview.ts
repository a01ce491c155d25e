import { and, eq, inArray, isNotNull, sql as raw } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { comments, revisions, spaces } from '../schema/plans.ts'
import type { LiveCommentRow } from './comments.ts'
import type { RevisionRow } from './revisions.ts'

const isLatest = and(eq(revisions.spaceId, spaces.id), eq(revisions.revision, spaces.latestRevision))

export interface SpaceSizes {
  id: string
  revisionBytes: number
  /** All but the latest revision that an overview of the space holds. */
  otherBytes: number
}

/** No ciphertext is read for this: PostgreSQL knows the length of a large value without fetching it. */
export function measureSpaces(tx: Queryable, ids: string[], bytesPerRow: number): Promise<SpaceSizes[]> {
  return orm(tx)
    .select({
      id: spaces.id,
      revisionBytes: raw<number>`octet_length(${revisions.payloadCiphertext})`,
      otherBytes: raw<number>`octet_length(${spaces.planId}) + ${spaces.latestRevision} * ${bytesPerRow}::bigint
        + (select coalesce(sum(octet_length(ciphertext) + ${bytesPerRow}::int), 0) from comments where space_id = spaces.id)
        + (select sum(coalesce(octet_length(label_ciphertext), 0) + ${bytesPerRow}::int) from links where space_id = spaces.id)`,
    })
    .from(spaces)
    .innerJoin(revisions, isLatest)
    .where(inArray(spaces.id, ids))
}

export function listCommentsOf(tx: Queryable, ids: string[]): Promise<LiveCommentRow[]> {
  const isWanted = and(inArray(comments.spaceId, ids), isNotNull(comments.ciphertext))
  return orm(tx).select().from(comments).where(isWanted) as Promise<LiveCommentRow[]>
}

export async function findLatestRevisions(tx: Queryable, ids: string[]): Promise<RevisionRow[]> {
  const rows = await orm(tx)
    .select({ revisions })
    .from(spaces)
    .innerJoin(revisions, isLatest)
    .where(inArray(spaces.id, ids))
  return rows.map((row) => row.revisions)
}
