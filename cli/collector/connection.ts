import type { Connection } from '../../client/connection.ts'
import { Failure } from '../../protocol/errors.ts'

/** The connection to a `serve` on this home, which needs no invite. */
export async function connectToOwnServer(): Promise<Connection> {
  const connection = await (await import('../team/local-device.ts')).connectLocally()
  if (!connection) {
    throw new Failure(
      'not_connected',
      "This laptop is not connected. Ask the server's owner for an invite, and run: planhouse connect '<invite>'. " +
        'On the server itself, start "planhouse serve" first.',
    )
  }
  return connection
}
