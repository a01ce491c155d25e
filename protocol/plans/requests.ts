import * as v from 'valibot'
import { isRealDate } from '../real-date.ts'
import { scopes, uuidPattern } from './link.ts'
import { maxOverviewSpaces } from './storage.ts'

const text = v.pipe(
  v.string('must be a string'),
  v.trim(),
  v.nonEmpty('must not be blank'),
  // PostgreSQL refuses NUL, and half a character would be replaced without a word.
  v.check((value) => !value.includes('\0') && !/\p{Surrogate}/u.test(value), 'must not hold NUL or half a character'),
)
// These values are sent again with every reading of their space, so they must stay small.
const shortText = v.pipe(text, v.maxLength(8192, 'must be at most 8,192 characters'))
const ciphertext = v.pipe(text, v.description('base64url of a 12-byte IV, AES-256-GCM ciphertext and a 16-byte tag'))
const capabilityHash = v.pipe(shortText, v.description('"sha256:" and the base64url SHA-256 of the capability'))
const authorSecret = v.pipe(text, v.description('Whoever presents it again may edit or delete the comment'))
const uuid = v.pipe(v.string('must be a string'), v.regex(new RegExp(uuidPattern.source), 'must be a lower-case UUID'))
const number = v.number('must be a number')
const revisionNumber = v.pipe(number, v.integer('must be a whole number'), v.minValue(1, 'must be 1 or more'))
const scope = v.picklist(['reviewer', 'maintainer'], 'must be "reviewer" or "maintainer"')

function isRealTime(time: string): boolean {
  return isRealDate(time.slice(0, 10)) && new Date(time).getUTCFullYear() < 10_000
}

const plaintextKeys = ['body', 'author', 'authorName', 'displayName', 'originalText', 'context', 'anchor', 'anchors']
const noPlaintext = Object.fromEntries(
  plaintextKeys.map((key) => [key, v.optional(v.never('is plain text, which must travel inside the ciphertext'))]),
) as Record<never, never>

export const NewSpace = v.object({
  ...noPlaintext,
  planId: shortText,
  initialRevision: v.object({ ...noPlaintext, payloadCiphertext: ciphertext }),
  capabilities: v.pipe(
    v.array(v.object({ scope, capabilityHash }), 'must be an array'),
    v.check(
      (list) => list.length === 2 && list[0]?.scope !== list[1]?.scope,
      'must hold one reviewer and one maintainer hash',
    ),
  ),
  fixedExpiresAt: v.optional(
    v.pipe(
      v.string('must be a string'),
      v.isoTimestamp('must be an ISO 8601 time, such as 2030-01-31T12:00:00Z'),
      v.check(isRealTime, 'must be a real time before the year 10000'),
      v.description('When the space is deleted, whatever is written to it'),
    ),
  ),
})
export type NewSpace = v.InferOutput<typeof NewSpace>

export const NewRevision = v.object({
  ...noPlaintext,
  payloadCiphertext: ciphertext,
  expectedRevision: v.optional(revisionNumber),
})
export type NewRevision = v.InferOutput<typeof NewRevision>

export const attachmentId = /^[\w-]{43}$/

export const NewAttachment = v.object({
  ...noPlaintext,
  id: v.pipe(v.string('must be a string'), v.regex(attachmentId, 'must be 43 characters of base64url')),
  ciphertext,
})
export type NewAttachment = v.InferOutput<typeof NewAttachment>

const CommentContent = v.object({
  ...noPlaintext,
  ciphertext,
  replyTo: v.optional(
    v.pipe(uuid, v.description("The first comment of this one's thread, which is then listed on this one's revision")),
  ),
  isReminder: v.optional(
    v.pipe(
      v.boolean('must be true or false'),
      v.description('Whether this reply only points to its thread. It is then deleted with the rest of that thread'),
    ),
  ),
  verdictOn: v.optional(
    v.pipe(
      revisionNumber,
      v.maxValue(2 ** 31 - 1, 'is too large'),
      v.description("The revision that this verdict judges. A revision lists its author's other verdicts as resolved"),
    ),
  ),
})
export type CommentContent = v.InferOutput<typeof CommentContent>

export const NewComment = v.object({
  ...CommentContent.entries,
  requestId: v.optional(
    v.pipe(uuid, v.description('A post that repeats this id gets the first comment back and adds none')),
  ),
  authorSecret: v.optional(authorSecret),
  personId: v.optional(v.pipe(uuid, v.description('The comment is refused unless this person is signed in'))),
  decision: v.optional(
    v.pipe(
      v.picklist(['approve', 'request_changes'], 'must be "approve" or "request_changes"'),
      v.description('Which way the verdict of a person who is signed in goes'),
    ),
  ),
})
export type NewComment = v.InferOutput<typeof NewComment>

export const CommentEdit = v.object({ ...CommentContent.entries, authorSecret })
export type CommentEdit = v.InferOutput<typeof CommentEdit>

export const CommentRemoval = v.object({ authorSecret: v.optional(authorSecret) })

export const CommentState = v.object({ action: v.picklist(['resolve', 'reopen'], 'must be "resolve" or "reopen"') })

export const Lifecycle = v.object({ action: v.picklist(['close', 'delete'], 'must be "close" or "delete"') })

export const NewLink = v.object({
  ...noPlaintext,
  scope: v.picklist(scopes, 'must be "readonly", "reviewer" or "maintainer"'),
  capabilityHash,
  labelCiphertext: shortText,
})
export type NewLink = v.InferOutput<typeof NewLink>

export const OverviewRequest = v.object({
  spaces: v.pipe(
    v.array(
      v.object({
        spaceId: uuid,
        capability: shortText,
        known: v.optional(
          v.pipe(
            v.object({ version: number, revision: number }),
            v.description('The version and the latest revision of an earlier reply'),
          ),
        ),
      }),
      'must be an array',
    ),
    v.maxLength(maxOverviewSpaces, 'must hold at most 1,000 spaces'),
  ),
  withRevisions: v.optional(
    v.pipe(v.boolean('must be true or false'), v.description('Whether to send each latest revision that is not known')),
  ),
})
export type OverviewRequest = v.InferOutput<typeof OverviewRequest>
