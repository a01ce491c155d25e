import { Failure } from '../protocol/errors.ts'
import { type ConfigFlags, loadConfig, ownUrl } from './config/load.ts'
import type { Output } from './terminal.ts'
import { send } from './transport.ts'

/** Asks the server on this machine directly: a proxy at its public URL could answer for another replica. */
export async function health(flags: ConfigFlags): Promise<Output> {
  const { host, port } = loadConfig(process.env, flags).values
  const url = ownUrl(host, port)
  const { status } = await send(`${url}/readyz`, {})
  if (status !== 200) {
    const cause =
      status === 503 ? "its database does not answer. See the server's log" : `it answered with HTTP ${status}`
    throw new Failure('not_ready', `${url} is not ready: ${cause}.`)
  }
  return { json: { ready: true, url }, text: `Ready at ${url}` }
}
