import type { CommentRow, LiveCommentRow } from '../../db/plans/comments.ts'
import type { SpaceLinkRow } from '../../db/plans/links.ts'
import type { ParticipantRow } from '../../db/plans/participants.ts'
import type { RevisionRow } from '../../db/plans/revisions.ts'
import type { SpaceRow, SpaceWithRevisions } from '../../db/plans/spaces.ts'
import { emailHashIn } from '../../protocol/hashes.ts'
import type { Comment, Link, Participant, Revision, Space, SpaceSummary } from '../../protocol/plans/replies.ts'
import { expiryOf } from './space-rules.ts'

// These turn rows into replies. wld refuses null, so a missing value becomes undefined, which JSON leaves out.

export function toSpaceSummary(row: SpaceRow): SpaceSummary {
  const closedAt = row.closedAt ?? row.frozenAt
  return {
    spaceId: row.id,
    planId: row.planId,
    status: closedAt ? 'closed' : 'open',
    latestRevision: row.latestRevision,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
    closedAt: closedAt?.toISOString(),
    frozenAt: row.frozenAt?.toISOString(),
    expiresAt: expiryOf(row)?.toISOString(),
  }
}

export function toSpace(row: SpaceWithRevisions): Space {
  const revisions = row.revisionTimes.map((time, index) => ({
    spaceId: row.id,
    revision: index + 1,
    createdAt: time.toISOString(),
  }))
  return { ...toSpaceSummary(row), revisions }
}

export function toRevision({ spaceId, revision, createdAt, payloadCiphertext }: RevisionRow): Revision {
  return { spaceId, revision, createdAt: createdAt.toISOString(), payloadCiphertext }
}

export function isLive(row: CommentRow): row is LiveCommentRow {
  return row.ciphertext !== null
}

export function toComment(row: LiveCommentRow): Comment {
  return {
    id: row.id,
    spaceId: row.spaceId,
    revision: row.revision,
    ciphertext: row.ciphertext,
    resolved: row.resolved,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
    editedAt: row.editedAt?.toISOString(),
    linkId: row.linkId ?? undefined,
    authorId: row.authorId ?? undefined,
    verdictOn: row.verdictOn ?? undefined,
    person: row.personId && row.personName ? { id: row.personId, name: row.personName } : undefined,
    standing: row.standing ?? undefined,
  }
}

export function toParticipant({ email, verdict, ...person }: ParticipantRow, spaceId: string): Participant {
  return { ...person, emailHash: email ? emailHashIn(spaceId, email) : undefined, verdict: verdict ?? undefined }
}

export function toLink(row: SpaceLinkRow): Link {
  return {
    id: row.id,
    scope: row.scope,
    createdAt: row.createdAt.toISOString(),
    labelCiphertext: row.labelCiphertext ?? undefined,
    revokedAt: row.revokedAt?.toISOString(),
  }
}
