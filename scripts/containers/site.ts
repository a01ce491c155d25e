import assert from 'node:assert/strict'
import { freePort } from '../../bench/support/server.ts'
import { attempt, Container, confined, create, type Ended, podman } from './podman.ts'
import { eventually } from './steps.ts'

/** What outlasts a server's container. */
export interface Site {
  volume: string
  network: string
  port: number
}

export async function createSite(): Promise<Site> {
  return { volume: await create('volume'), network: await create('network'), port: await freePort() }
}

export const urlOf = (port: number): string => `http://127.0.0.1:${port}`

export function ready(port: number): Promise<void> {
  return eventually(async () => {
    const { status } = await fetch(`${urlOf(port)}/readyz`, { signal: AbortSignal.timeout(3000) })
    assert.equal(status, 200)
  }, 25)
}

/** Resolves once it is ready. `flags` are for `podman run`. */
export async function serve(image: string, { volume, network, port }: Site, ...flags: string[]): Promise<Container> {
  const place = ['--network', network, '-p', `127.0.0.1:${port}:8080`, '-v', `${volume}:/data`]
  const url = `PLANHOUSE_PUBLIC_URL=${urlOf(port)}`
  const server = await Container.start('server', ...confined, ...place, '-e', url, ...flags, image)
  await ready(port).catch(async (cause) => {
    throw new Error(`The server did not get ready:\n${await server.logs()}`, { cause })
  })
  return server
}

export async function stopCleanly(container: Container): Promise<void> {
  await podman('stop', container.name)
  assert.equal(await container.inspect('{{.State.ExitCode}}'), '0', await container.logs())
}

/** Runs a container to its end, or for a minute. `args` are those of `podman run`. */
export function runOnce(
  args: string[],
  { input, network = 'none' }: { input?: Buffer; network?: string } = {},
): Promise<Ended> {
  return attempt('podman', ['run', '--rm', '-i', '--timeout=60', `--network=${network}`, ...confined, ...args], {
    input,
  })
}

export function assertEnded({ code, output }: Ended, expectedCode: number, saying = /./): void {
  assert.equal(code, expectedCode, output)
  assert.match(output, saying)
}
