import { randomUUID } from 'node:crypto'
import type { Queryable } from '../../db/connection.ts'
import { insertLink, listLinks } from '../../db/plans/links.ts'
import { findRevision, insertRevision } from '../../db/plans/revisions.ts'
import { findShareAttempt, insertShareAttempt, lockShareAttempt } from '../../db/plans/share-attempts.ts'
import { findSpaces, insertSpace, type SpaceRow } from '../../db/plans/spaces.ts'
import { chargeStorage } from '../../db/plans/storage.ts'
import { type OpenTransaction, transact } from '../../db/plans/transaction.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Space } from '../../protocol/plans/replies.ts'
import type { NewSpace } from '../../protocol/plans/requests.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Context } from '../context.ts'
import { diskFull } from '../http/replies.ts'
import { bytesOf, explainStorageFull, hasExpired, recordWrite } from './space-rules.ts'
import { toSpace } from './wire.ts'

const uuidV4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/

export function shareRequestId(idempotencyKey: string | undefined): string {
  if (idempotencyKey && uuidV4.test(idempotencyKey)) return idempotencyKey
  throw new Refusal('invalid_share_request_id', 'The Idempotency-Key header must be a lower-case UUID v4.')
}

/** With a `requestId` that was seen before, this answers as it did then and makes nothing. */
export async function createSpace(context: Context, request: NewSpace, requestId?: string): Promise<Space> {
  const space = await transact(
    context.sql,
    (tx) => (requestId ? [lockShareAttempt(tx, requestId)] : []),
    async (transaction) => {
      const attempt = requestId && (await findShareAttempt(transaction.tx, requestId))
      if (attempt) return findReplayed(transaction.tx, attempt.spaceId, request, context.now())
      return store(context, transaction, request, requestId)
    },
  ).catch(explainStorageFull(context.policy()))
  const asCreated = { latestRevision: 1, updatedAt: space.createdAt, closedAt: null, revisionTimes: [space.createdAt] }
  return toSpace({ ...space, ...asCreated })
}

function store(context: Context, { tx, atCommit }: OpenTransaction, request: NewSpace, requestId?: string): SpaceRow {
  if (context.isDiskFull()) throw diskFull()
  const [policy, createdAt] = [context.policy(), context.now()]
  const { payloadCiphertext } = request.initialRevision
  const space: SpaceRow = {
    id: randomUUID(),
    planId: request.planId,
    latestRevision: 0,
    version: 0,
    commentCount: 0,
    storedBytes: 0,
    createdAt,
    updatedAt: createdAt,
    closedAt: null,
    frozenAt: null,
    retainedUntil: null,
    fixedExpiresAt: request.fixedExpiresAt ? new Date(request.fixedExpiresAt) : null,
  }
  if (hasExpired(space, createdAt)) {
    throw new Refusal('bad_request', `"fixedExpiresAt" has passed: the server's time is ${createdAt.toISOString()}.`)
  }
  const hashes = request.capabilities.map(({ capabilityHash }) => capabilityHash)
  // The space, its revision and its two links.
  const bytes = 4 * rowBytes + bytesOf(request.planId, payloadCiphertext, ...hashes)
  recordWrite(space, { revisions: 1, bytes }, policy, createdAt)

  const spaceId = space.id
  atCommit(
    insertSpace(tx, space),
    insertRevision(tx, { spaceId, revision: 1, payloadCiphertext, createdAt }),
    ...request.capabilities.map((capability) =>
      insertLink(tx, { ...capability, id: randomUUID(), spaceId, labelCiphertext: null, createdAt, revokedAt: null }),
    ),
    ...(requestId ? [insertShareAttempt(tx, requestId, spaceId)] : []),
    // The attempt is kept for ever, so its bytes are not the space's to give back.
    chargeStorage(tx, bytes + (requestId ? rowBytes : 0), policy.maxTotalBytes),
  )
  return space
}

async function findReplayed(tx: Queryable, spaceId: string | null, request: NewSpace, now: Date): Promise<SpaceRow> {
  const gone = new Refusal(
    'shared_space_gone',
    'The Plan that this request shared was deleted or has expired. Share it again.',
  )
  if (!spaceId) throw gone
  // The space is read last: if it is still there, so were its parts.
  const [revision, links, [space]] = await Promise.all([
    findRevision(tx, spaceId, 1),
    listLinks(tx, spaceId),
    findSpaces(tx, [spaceId]),
  ])
  if (!space || hasExpired(space, now)) throw gone
  const firstLinks = links.filter((link) => link.labelCiphertext === null)
  const isSame =
    space.planId === request.planId &&
    revision?.payloadCiphertext === request.initialRevision.payloadCiphertext &&
    space.fixedExpiresAt?.getTime() === (request.fixedExpiresAt && Date.parse(request.fixedExpiresAt)) &&
    request.capabilities.every(({ scope, capabilityHash }) =>
      firstLinks.some((link) => link.scope === scope && link.capabilityHash === capabilityHash),
    )
  if (isSame) return space
  throw new Refusal('conflict', 'This Idempotency-Key was used for another request. Send a new key.')
}
