import { randomUUID } from 'node:crypto'
import type { Queryable } from '../../db/connection.ts'
import { insertLinks, listLinks } from '../../db/plans/links.ts'
import { findRevision, insertRevision } from '../../db/plans/revisions.ts'
import { insertShareAttempt, lockShareAttempt } from '../../db/plans/share-attempts.ts'
import { findSpaces, insertSpace, type SpaceRow } from '../../db/plans/spaces.ts'
import { chargeStorage, storedBytes } from '../../db/plans/storage.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Space, SpaceLimits } from '../../protocol/plans/replies.ts'
import type { NewSpace } from '../../protocol/plans/requests.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Context } from '../context.ts'
import { diskFull } from '../http/replies.ts'
import { bytesOf, explainStorageFull, hasExpired, recordWrite } from './space-rules.ts'
import { toSpace } from './wire.ts'

export async function limitsOfNewSpace({ sql, policy }: Context): Promise<SpaceLimits> {
  const { maxRequestBytes, maxRevisionsPerSpace, maxSpaceBytes, maxTotalBytes } = policy()
  // Anyone may ask, so how much the server holds shows only when it is nearly full.
  const freeBytes = Math.min(maxSpaceBytes, Math.max(0, maxTotalBytes - (await storedBytes(sql))))
  return { maxRequestBytes, maxRevisionsPerSpace, maxSpaceBytes, freeBytes }
}

/** If the `requestId` was seen before, this gives the same reply as then and creates nothing. */
export async function createSpace(
  context: Context,
  request: NewSpace,
  personId: string | null,
  requestId?: string,
): Promise<Space> {
  const space = await context.sql
    .begin('isolation level read committed', async (tx) => {
      const attempt = requestId && (await lockShareAttempt(tx, requestId))
      if (attempt) return findReplayed(tx, attempt.spaceId, request, context.now())
      return store(context, tx, request, personId, requestId)
    })
    .catch(explainStorageFull(context.policy()))
  const asCreated = { latestRevision: 1, updatedAt: space.createdAt, closedAt: null, revisionTimes: [space.createdAt] }
  return toSpace({ ...space, ...asCreated })
}

async function store(
  context: Context,
  tx: Queryable,
  request: NewSpace,
  personId: string | null,
  requestId?: string,
): Promise<SpaceRow> {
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
  // The four rows are the space, its revision and its two links.
  const bytes = 4 * rowBytes + bytesOf(request.planId, payloadCiphertext, ...hashes)
  recordWrite(space, { revisions: 1, bytes }, policy, createdAt)

  const spaceId = space.id
  const links = request.capabilities.map((capability) => ({ ...capability, id: randomUUID(), spaceId, createdAt }))
  await insertSpace(tx, space)
  await insertRevision(tx, { spaceId, revision: 1, payloadCiphertext, createdAt, personId })
  await insertLinks(tx, links)
  if (requestId) await insertShareAttempt(tx, { id: requestId, spaceId })
  // The attempt outlives its space, so its row is charged to the server's total alone.
  await chargeStorage(tx, bytes + (requestId ? rowBytes : 0), policy.maxTotalBytes)
  return space
}

async function findReplayed(tx: Queryable, spaceId: string | null, request: NewSpace, now: Date): Promise<SpaceRow> {
  const gone = new Refusal(
    'shared_space_gone',
    'The Plan that this request shared was deleted or has expired. Share it again.',
  )
  if (!spaceId) throw gone
  const revision = await findRevision(tx, spaceId, 1)
  const links = await listLinks(tx, spaceId)
  // The space is read last. If it still exists, it also did when its revision and links were read.
  const [space] = await findSpaces(tx, [spaceId])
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
