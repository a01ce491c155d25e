import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode } from '../protocol/errors.ts'
import { readReply, type Transport } from '../protocol/plans/client.ts'
import { type Connect, type Connected, ConnectRequested } from '../protocol/team/connect.ts'
import { lifetimesMs } from '../protocol/team/links.ts'
import { CollectorClient, isTransient } from './client.ts'

const pollMs = 1000

/** Connects without an invite. `show` gets the code, which the person must confirm in a signed-in browser. */
export async function connectByCode(
  send: Transport,
  server: string,
  laptop: Omit<Connect, 'invite'>,
  show: (request: ConnectRequested) => void,
): Promise<Connected> {
  const [headers, body] = [{ 'content-type': 'application/json' }, JSON.stringify({ deviceName: laptop.deviceName })]
  const response = await send(`${server}/api/collector/connect-requests`, { method: 'POST', headers, body })
  const request = await readReply(server, response, ConnectRequested)
  show(request)
  const deadline = Date.now() + lifetimesMs.connectRequest
  while (Date.now() < deadline) {
    await sleep(pollMs)
    try {
      return await new CollectorClient(send, { server }).connect({ ...laptop, invite: request.invite })
    } catch (error) {
      if (hasCode(error, 'unauthorized')) break
      if (!hasCode(error, 'conflict') && !isTransient(error)) throw error
    }
  }
  throw new Failure('not_confirmed', 'The code was not confirmed in time. Run "planhouse connect" again for a new one.')
}
