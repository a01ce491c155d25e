// What the server knows of the people in a space: who sent which revision, and whose verdict stands.
import { and, eq, isNotNull, ne, type SQL } from 'drizzle-orm'
import type { Queryable, Transaction } from '../connection.ts'
import type { Recorded, RequestForChanges } from '../decisions.ts'
import { orm } from '../orm.ts'
import { comments } from '../schema/plans.ts'
import type { CommentRow } from './comments.ts'
import { lockSpaces, raiseVersions } from './spaces.ts'

export interface ParticipantRow {
  id: string
  name: string
  email: string | null
  revisions: number[]
  verdict: { commentId: string; decision: NonNullable<CommentRow['standing']>; revision: number } | null
}

/** A removed person has no verdict, not even one that was being posted while they were removed. */
export async function listParticipants(sql: Queryable, spaceId: string): Promise<ParticipantRow[]> {
  return sql<ParticipantRow[]>`
    select people.id, name, email, coalesce(sent.revisions, '[]') as revisions,
      case when removed_at is null then given.verdict end as verdict
    from (
      select person_id, json_agg(revision order by revision) as revisions from revisions
      where space_id = ${spaceId} and person_id is not null group by person_id
    ) sent
    full join (
      select person_id, json_build_object('commentId', id, 'decision', standing, 'revision', verdict_on) as verdict
      from comments where space_id = ${spaceId} and standing is not null
    ) given using (person_id)
    join people on people.id = person_id
    order by lower(name)`
}

/** The comment may be a deleted one. */
export async function findStandingVerdict(
  tx: Queryable,
  spaceId: string,
  personId: string,
): Promise<CommentRow | undefined> {
  return (await orm(tx).select().from(comments).where(isStandingOf(spaceId, personId)))[0]
}

function isStandingOf(spaceId: string, personId: string): SQL | undefined {
  return and(eq(comments.spaceId, spaceId), eq(comments.personId, personId), isNotNull(comments.standing))
}

/** Raises the version of each space that lists the person, so that caches and open pages learn what has changed. */
export async function announcePerson(tx: Transaction, personId: string): Promise<void> {
  const listing = await tx<{ spaceId: string }[]>`
    select space_id from revisions where person_id = ${personId}
    union select space_id from comments where person_id = ${personId} and standing is not null`
  const ids = listing.map(({ spaceId }) => spaceId)
  await raiseVersions(tx, await lockSpaces(tx, ids))
}

export async function endVerdictsOf(tx: Transaction, personId: string): Promise<void> {
  await announcePerson(tx, personId)
  await tx`
    update comments set standing = null, version = spaces.version from spaces
    where spaces.id = space_id and person_id = ${personId} and standing is not null`
}

export async function endAllApprovals(tx: Transaction): Promise<void> {
  await orm(tx).update(comments).set({ standing: null }).where(eq(comments.standing, 'approve'))
}

/** Puts back a request for changes that is newer than the backup. Its words are lost, so it is a deleted comment. */
export async function requestChangesAgain(
  tx: Transaction,
  { subject: commentId, spaceId, personId, personName, revision, at }: Recorded<RequestForChanges>,
): Promise<void> {
  const isEarlier = and(isStandingOf(spaceId, personId), ne(comments.id, commentId))
  await orm(tx).update(comments).set({ standing: null }).where(isEarlier)
  await tx`
    insert into comments (
      id, space_id, revision, verdict_on, resolved, version, created_at, updated_at, person_id, person_name, standing
    )
    select ${commentId}, id, latest_revision, least(latest_revision, ${revision}), false, version, ${at}, ${at},
      ${personId}, ${personName}, 'request_changes'
    from spaces where id = ${spaceId}
    on conflict do nothing`
}
