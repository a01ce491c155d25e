import { hostname } from 'node:os'
import { sendDirectly } from '../../client/transport.ts'
import { readReply } from '../../protocol/plans/client.ts'
import { type Connect, Connected } from '../../protocol/team/connect.ts'
import { maxNameLength } from '../../protocol/team/names.ts'
import { findHome, firstSet } from '../config/home.ts'
import { readServing } from '../serve/local-server.ts'

/** Connects to the `serve` that runs on this home, if one does. Every call gives a token of the same device. */
export async function connectLocally(): Promise<({ server: string } & Connected) | undefined> {
  const serving = await readServing(findHome(process.env).value)
  if (!serving) return undefined
  const server = serving.directUrl
  const request: Connect = {
    invite: serving.localInvite,
    deviceName: hostname().slice(0, maxNameLength),
    personName: firstSet(process.env, ['USER', 'LOGNAME'])?.value.slice(0, maxNameLength) ?? 'Owner',
  }
  const response = await sendDirectly(`${server}/api/collector/connect`, {
    method: 'POST',
    body: JSON.stringify(request),
  })
  return { server, ...(await readReply(server, response, Connected)) }
}
