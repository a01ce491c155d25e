import assert from 'node:assert/strict'
import { Langfuse } from './langfuse.ts'
import { allTokens, Laptop, reportedTokens } from './laptop.ts'
import { type Container, podman } from './podman.ts'
import { ready, stopCleanly } from './site.ts'
import { eventually, passed, secondsFor } from './steps.ts'

interface Deployment {
  network: string
  port: number
  server: Container
  /** The container that exports. It may be the server. */
  sidecar: Container
  /** The container with the database. It may be the server. */
  postgres: Container
}

/** Shares, comments, collects and exports, through a restart and a kill of every container. */
export async function workThrough(image: string, deployment: Deployment): Promise<Laptop> {
  const { network, port, server, sidecar, postgres } = deployment
  const ours = [...new Set([server, sidecar])]
  const names = [...new Set([postgres, ...ours])].map(({ name }) => name)
  const startAll = async (): Promise<void> => {
    await podman('start', ...names)
    await ready(port)
  }
  for (const { name } of ours) await eventually(() => podman('healthcheck', 'run', name))
  passed('the health check passes')

  const [laptop, langfuse] = [await Laptop.start(image), await Langfuse.start(image, network)]
  await laptop.beginWork(server)
  await laptop.findsItsReview()
  await langfuse.addTo(server)
  passed('a laptop connects, shares and collects, and pulls a comment')

  for (const container of ours) await stopCleanly(container)
  await podman('stop', postgres.name)
  const restart = await secondsFor(startAll)
  await laptop.findsItsReview()
  passed(`stops cleanly, and is ready again ${restart} after "podman start"`)

  await laptop.finishJournals()
  await laptop.collect()
  await laptop.comment()
  await podman('kill', ...names)
  await podman('wait', ...names)
  const recovery = await secondsFor(startAll)
  await laptop.findsItsReview()
  assert.equal(await reportedTokens(server), allTokens)
  passed(`after SIGKILL it is ready in ${recovery}, with every comment and token`)

  await langfuse.open()
  passed(`the backlog of ${await langfuse.receives(server)} items is exported, each once`)
  return laptop
}
