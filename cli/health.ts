import { sendDirectly } from '../client/transport.ts'
import { Failure } from '../protocol/errors.ts'
import { type ConfigFlags, loadConfig } from './config/load.ts'
import { directUrl, readServing } from './serve/local-server.ts'
import { hasPulse } from './sidecar-pulse.ts'
import type { Output } from './terminal.ts'

export async function health(flags: ConfigFlags): Promise<Output> {
  const isAlive = await hasPulse()
  if (isAlive === undefined) return serverHealth(flags)
  if (!isAlive) throw new Failure('not_ready', 'The sidecar has not reached its database lately. See its log.')
  return { json: { ready: true }, text: 'The sidecar is ready' }
}

/** Asks the server on this machine directly: a proxy at its public URL could answer for another replica. */
async function serverHealth(flags: ConfigFlags): Promise<Output> {
  const { home, values } = loadConfig(process.env, flags)
  // The running server's own address comes first, because `serve` may have been given flags that this command lacks.
  const serving = flags.host || flags.port || flags.config ? undefined : await readServing(home.value)
  const url = serving?.directUrl ?? directUrl(values)
  const { status } = await sendDirectly(`${url}/readyz`, {})
  if (status !== 200) {
    const cause =
      status === 503 ? "its database does not answer. See the server's log" : `it answered with HTTP ${status}`
    throw new Failure('not_ready', `${url} is not ready: ${cause}.`)
  }
  return { json: { ready: true, url }, text: `Ready at ${url}` }
}
