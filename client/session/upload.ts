import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode, messageOf, Refusal } from '../../protocol/errors.ts'
import { SpaceClient } from '../../protocol/plans/client.ts'
import type { Space } from '../../protocol/plans/replies.ts'
import { type Binding, forgetRecord, type PendingShare, saveRecord, setAside, toBinding } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { sendShare } from '../target.ts'
import { isTemporary } from '../transport.ts'

// Long enough for a server to restart, and for the minute of a write limit to pass.
const pausesMs = { outage: [200, 1000, 3000], rateLimit: [5000, 15_000, 20_000, 25_000] }

export interface UploadOptions {
  signal?: AbortSignal
  /** Called before each pause for a server that did not take a request. */
  onRetry?(isRateLimit: boolean): void
}

/** Makes the space with the first revision and adds the others. If that fails or is aborted, it removes the space. */
export async function upload(
  context: ClientContext,
  pending: PendingShare,
  laterRevisions: string[],
  options: UploadOptions = {},
): Promise<[Binding, Space]> {
  let space: Space | undefined
  try {
    space = await retrying(() => sendShare(context, pending), options)
    const client = clientOf(context, pending, space)
    for (const [index, ciphertext] of laterRevisions.entries()) {
      await retrying(() => addRevision(client, index + 2, ciphertext), options)
    }
    const binding = toBinding(pending, space.spaceId, laterRevisions.length + 1)
    await saveRecord(context, binding)
    return [binding, space]
  } catch (error) {
    const outcome = await discard(context, pending, space).then(
      () => 'Nothing of the Session is left on the server.',
      () => 'What arrived cannot be read without a link. Sharing this file again removes it.',
    )
    throw new Failure(error instanceof Failure ? error.code : 'share_failed', `${messageOf(error)}\n${outcome}`)
  }
}

/** Removes what an unfinished share left on its server, and then its record. */
export async function discard(context: ClientContext, pending: PendingShare, space?: Space): Promise<void> {
  try {
    // If the reply was lost, only sending the request again tells the id of the space.
    await clientOf(context, pending, space ?? (await sendShare(context, pending))).delete()
  } catch (error) {
    // A server that was started on an empty volume answers 404 too, so the keys are kept.
    if (hasCode(error, 'not_found')) return setAside(context, pending)
    const wasNeverMade = !space && error instanceof Refusal && !isTemporary(error)
    if (!wasNeverMade) throw error
  }
  await forgetRecord(context, pending)
}

function clientOf(
  context: ClientContext,
  { server, key, maintainerCapability }: PendingShare,
  { spaceId }: Space,
): SpaceClient {
  return new SpaceClient(context.send, { server, spaceId, key, capability: maintainerCapability })
}

async function addRevision(client: SpaceClient, revision: number, payloadCiphertext: string): Promise<void> {
  try {
    await client.addRevision({ payloadCiphertext, expectedRevision: revision })
  } catch (error) {
    // An earlier try may have been stored, and only its reply lost.
    const isStored =
      hasCode(error, 'conflict') && (await client.revision(revision)).payloadCiphertext === payloadCiphertext
    if (!isStored) throw error
  }
}

async function retrying<T>(request: () => Promise<T>, { signal, onRetry }: UploadOptions): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    signal?.throwIfAborted()
    try {
      return await request()
    } catch (error) {
      const isRateLimit = hasCode(error, 'rate_limited')
      const pause = (isRateLimit ? pausesMs.rateLimit : pausesMs.outage)[attempt]
      if (!isTemporary(error) || pause === undefined) throw error
      onRetry?.(isRateLimit)
      await sleep(pause, undefined, { signal }).catch(() => {})
    }
  }
}
