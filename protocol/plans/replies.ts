import * as v from 'valibot'
import { scopes } from './link.ts'

// wld refuses null, so a missing value is left out.
const maybeString = v.optional(v.string())
const scope = v.picklist(scopes)
const decision = v.picklist(['approve', 'request_changes'])
const personFields = { id: v.string(), name: v.string() }

const revisionFields = { spaceId: v.string(), revision: v.number(), createdAt: v.string() }
const spaceFields = {
  spaceId: v.string(),
  planId: v.string(),
  status: v.picklist(['open', 'closed']),
  latestRevision: v.number(),
  createdAt: v.string(),
  updatedAt: v.string(),
  closedAt: maybeString,
  /** When the server's owner froze the space. Its status is then `closed`, since wld knows no other way to stop. */
  frozenAt: maybeString,
  expiresAt: maybeString,
}

export const SpaceSummary = v.object(spaceFields)
export type SpaceSummary = v.InferOutput<typeof SpaceSummary>

export const Space = v.object({ ...spaceFields, revisions: v.array(v.object(revisionFields)) })
export type Space = v.InferOutput<typeof Space>

export const Revision = v.object({ ...revisionFields, payloadCiphertext: v.string() })
export type Revision = v.InferOutput<typeof Revision>

export const Comment = v.object({
  id: v.string(),
  spaceId: v.string(),
  revision: v.number(),
  ciphertext: v.string(),
  resolved: v.boolean(),
  createdAt: v.string(),
  updatedAt: v.string(),
  editedAt: maybeString,
  linkId: maybeString,
  authorId: maybeString,
  /** The revision that a verdict judges. Verdicts that version 0.1 stored lack it. */
  verdictOn: v.optional(v.number()),
  /** Who was signed in when it was posted. The server vouches for this, and not for the name in the ciphertext. */
  person: v.optional(v.object(personFields)),
  /** Set while this is that person's verdict. */
  standing: v.optional(decision),
})
export type Comment = v.InferOutput<typeof Comment>

export const Link = v.object({
  id: v.string(),
  scope,
  createdAt: v.string(),
  labelCiphertext: maybeString,
  revokedAt: maybeString,
})
export type Link = v.InferOutput<typeof Link>

/** A person who has sent a revision of the space, or whose verdict on it stands. */
export const Participant = v.object({
  ...personFields,
  /** A link's holder can test an address against this, but cannot read it. */
  emailHash: maybeString,
  revisions: v.array(v.number()),
  /** The comment of a request for changes may have been deleted. */
  verdict: v.optional(v.object({ commentId: v.string(), decision, revision: v.number() })),
})
export type Participant = v.InferOutput<typeof Participant>

/** Whose sign-in a browser has, and whether an identity provider could give it one. */
export const Visitor = v.object({ person: v.optional(v.object(personFields)), hasProvider: v.boolean() })
export type Visitor = v.InferOutput<typeof Visitor>

/** The space and its links as they are, and the comments that changed after some version. */
export const Changes = v.object({
  version: v.number(),
  space: Space,
  linkId: v.string(),
  links: v.array(Link),
  participants: v.optional(v.array(Participant), []),
  comments: v.array(Comment),
  deletedCommentIds: v.array(v.string()),
})
export type Changes = v.InferOutput<typeof Changes>

/** `freeBytes` is what the server's total leaves for a new space, up to `maxSpaceBytes`. */
export const SpaceLimits = v.object({
  maxRequestBytes: v.pipe(v.number(), v.minValue(1024)),
  maxRevisionsPerSpace: v.number(),
  maxSpaceBytes: v.number(),
  freeBytes: v.number(),
})
export type SpaceLimits = v.InferOutput<typeof SpaceLimits>

export const RevisionReply = v.object({ revision: Revision })
export const CommentReply = v.object({ comment: Comment })
export const CommentsReply = v.object({ comments: v.array(Comment) })
export const AttachmentReply = v.object({ ciphertext: v.string() })
export const AttachmentIds = v.object({ ids: v.array(v.string()) })
export const StoredReply = v.object({ stored: v.literal(true) })
export const LinkReply = v.object({ link: Link })
export const DeletedReply = v.object({ deleted: v.literal(true) })
export const WithdrawnReply = v.object({ withdrawn: v.literal(true) })
export const ErrorReply = v.object({ error: v.string(), message: v.string(), status: v.number() })
