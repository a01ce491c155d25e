import { setTimeout as sleep } from 'node:timers/promises'
import { type Binding, forgetRecord, type PendingShare, saveRecord, toBinding } from '../../client/bindings.ts'
import { deviceTokenFor } from '../../client/find-server.ts'
import { Failure, hasCode, messageOf, Refusal } from '../../protocol/errors.ts'
import { createSpace, SpaceClient } from '../../protocol/plans/client.ts'
import type { Space } from '../../protocol/plans/replies.ts'
import { clientContext, send } from '../client-context.ts'
import { printNote } from '../terminal.ts'

// Long enough for a server to restart, and for the minute of a write limit to pass.
const pausesMs = { outage: [200, 1000, 3000], rateLimit: [5000, 15_000, 20_000, 25_000] }

/** Makes the space with the first revision and adds the others. If that fails, or on Ctrl-C, it removes the space. */
export async function upload(pending: PendingShare, laterRevisions: string[]): Promise<[Binding, Space]> {
  const interruption = new AbortController()
  const interrupt = (): void => interruption.abort(new Failure('declined', 'Stopped.'))
  process.once('SIGINT', interrupt)
  let space: Space | undefined
  try {
    space = await retrying(() => create(pending), interruption.signal)
    const client = clientOf(pending, space)
    for (const [index, ciphertext] of laterRevisions.entries()) {
      await retrying(() => addRevision(client, index + 2, ciphertext), interruption.signal)
    }
    const binding = toBinding(pending, space.spaceId, laterRevisions.length + 1)
    await saveRecord(clientContext(), binding)
    return [binding, space]
  } catch (error) {
    const outcome = await discard(pending, space).then(
      () => 'Nothing of the Session is left on the server.',
      () => 'What arrived cannot be read without a link. Sharing this file again removes it.',
    )
    throw new Failure(error instanceof Failure ? error.code : 'share_failed', `${messageOf(error)}\n${outcome}`)
  } finally {
    process.off('SIGINT', interrupt)
  }
}

/** Removes what an unfinished share left on its server, and then its record. */
export async function discard(pending: PendingShare, space?: Space): Promise<void> {
  try {
    // If the reply was lost, only sending the request again tells the id of the space.
    await clientOf(pending, space ?? (await create(pending))).delete()
  } catch (error) {
    const isAbsent = hasCode(error, 'not_found') || (!space && error instanceof Refusal && !isUncertain(error))
    if (!isAbsent) throw error
  }
  await forgetRecord(clientContext(), pending)
}

function isUncertain(error: unknown): boolean {
  return hasCode(error, 'unreachable', 'unavailable', 'internal_error', 'rate_limited', 'request_timeout')
}

async function create({ server, requestId, request }: PendingShare): Promise<Space> {
  return createSpace(send, server, requestId, request, await deviceTokenFor(clientContext(), server))
}

function clientOf({ server, key, maintainerCapability }: PendingShare, { spaceId }: Space): SpaceClient {
  return new SpaceClient(send, { server, spaceId, key, capability: maintainerCapability })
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

async function retrying<T>(request: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted()
    try {
      return await request()
    } catch (error) {
      const isRateLimit = hasCode(error, 'rate_limited')
      const pause = (isRateLimit ? pausesMs.rateLimit : pausesMs.outage)[attempt]
      if (!isUncertain(error) || pause === undefined) throw error
      printNote(isRateLimit ? "Waiting for the server's limit on writes…" : 'The server did not answer. Trying again…')
      await sleep(pause, undefined, { signal }).catch(() => {})
    }
  }
}
