import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode } from '../protocol/errors.ts'
import type { Connect, Connected, ConnectRequested } from '../protocol/team/connect.ts'
import { lifetimesMs } from '../protocol/team/links.ts'
import { type CollectorClient, isTransient } from './client.ts'

const pollMs = 1000

/** Connects without an invite. `show` gets the code, which the person must confirm in a signed-in browser. */
export async function connectByCode(
  client: CollectorClient,
  laptop: Omit<Connect, 'invite'>,
  show: (request: ConnectRequested) => void,
): Promise<Connected> {
  const request = await client.requestConnection(laptop.deviceName)
  show(request)
  const deadline = Date.now() + lifetimesMs.connectRequest
  while (Date.now() < deadline) {
    await sleep(pollMs)
    try {
      return await client.connect({ ...laptop, invite: request.invite })
    } catch (error) {
      if (hasCode(error, 'unauthorized')) break
      if (!hasCode(error, 'conflict') && !isTransient(error)) throw error
    }
  }
  throw new Failure('not_confirmed', 'The code was not confirmed in time. Run "planhouse connect" again for a new one.')
}
