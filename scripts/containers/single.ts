import assert from 'node:assert/strict'
import { describeSize } from './images.ts'
import { allTokens, reportedTokens } from './laptop.ts'
import { attempt, Container, confined, create, podman, run } from './podman.ts'
import { assertEnded, createSite, ready, runOnce, serve, stopCleanly } from './site.ts'
import { eventually, passed, secondsFor } from './steps.ts'
import { workThrough } from './working-day.ts'

export async function checkSingle(image: string): Promise<void> {
  passed(`the image is ${await describeSize(image)}`)
  const site = await createSite()
  const starting = serve(image, site)
  passed(`on a new volume it is ready ${await secondsFor(() => starting)} after "podman run"`)
  const server = await starting
  const { output } = await attempt('podman', ['exec', server.name, 'planhouse', 'doctor'])
  assert.match(output, /PostgreSQL 17\.\d+ answers/)
  const laptop = await workThrough(image, { ...site, server, sidecar: server, postgres: server })

  assertEnded(await runOnce(['-v', `${site.volume}:/data`, image, 'people', 'list']), 0, /Developer/)
  assertEnded(await runOnce(['-v', `${site.volume}:/data`, image]), 1, /Another Planhouse is serving from \/data/)
  await laptop.findsItsReview()
  passed('a second container on the volume can run a command, and cannot serve')

  await stopCleanly(server)
  const first = await Container.start('sidecar', ...confined, '-v', `${site.volume}:/data`, image, 'exporters', 'run')
  await eventually(() => podman('healthcheck', 'run', first.name))
  await podman('start', server.name)
  await ready(site.port)
  await laptop.comment()
  await first.remove()
  await eventually(() => laptop.findsItsReview())
  passed('a server joins the PostgreSQL of another container on the volume, and takes over when that is killed')

  const backup = await run('podman', ['exec', server.name, 'planhouse', 'backup', '-'])
  await stopCleanly(server)
  const volume = await create('volume')
  assertEnded(await runOnce(['-v', `${volume}:/data`, image, 'restore', '-'], { input: backup }), 0)
  const restored = await serve(image, { ...site, volume })
  await laptop.findsItsReview()
  assert.equal(await reportedTokens(restored), allTokens)
  passed('a backup taken while serving restores on a new volume')
}
