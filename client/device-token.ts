import type { Transport } from '../protocol/plans/client.ts'
import { deviceHeader } from '../protocol/team/headers.ts'
import { readConnection } from './connection.ts'

/**
 * Makes a connected laptop known to its own server, and to no other, on the routes of Plans and Sessions. That server
 * then records who sent a revision, and accepts reviewer links where it requires a sign-in.
 */
export function withDeviceToken(send: Transport, home: () => string): Transport {
  return async (url, init) => {
    // A link works without a connection, so a damaged record of one must not stop it.
    const { server, token } = (await readConnection(home()).catch(() => undefined)) ?? {}
    const isOwn = token && ['spaces', 'overview'].some((route) => url.startsWith(`${server}/api/${route}`))
    return send(url, isOwn ? { ...init, headers: { ...init.headers, [deviceHeader]: token } } : init)
  }
}
