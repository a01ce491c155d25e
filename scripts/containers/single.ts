import assert from 'node:assert/strict'
import { describeSize } from './images.ts'
import { allTokens, reportedTokens } from './laptop.ts'
import { create, run } from './podman.ts'
import { assertEnded, createSite, runOnce, serve, stopCleanly } from './site.ts'
import { passed, secondsFor } from './steps.ts'
import { workThrough } from './working-day.ts'

export async function checkSingle(image: string): Promise<void> {
  passed(`the image is ${await describeSize(image)}`)
  const site = await createSite()
  const starting = serve(image, site)
  passed(`on a new volume it is ready ${await secondsFor(() => starting)} after "podman run"`)
  const server = await starting
  const laptop = await workThrough(image, { ...site, server, sidecar: server, postgres: server })

  assertEnded(await runOnce(['-v', `${site.volume}:/data`, image, 'people', 'list']), 0, /Developer/)
  assertEnded(await runOnce(['-v', `${site.volume}:/data`, image]), 1, /Another Planhouse is serving from \/data/)
  await laptop.findsItsReview()
  passed('a second container on the volume can run a command, and cannot serve')

  const backup = await run('podman', ['exec', server.name, 'planhouse', 'backup', '-'])
  await stopCleanly(server)
  const volume = await create('volume')
  assertEnded(await runOnce(['-v', `${volume}:/data`, image, 'restore', '-'], { input: backup }), 0)
  const restored = await serve(image, { ...site, volume })
  await laptop.findsItsReview()
  assert.equal(await reportedTokens(restored), allTokens)
  passed('a backup taken while serving restores on a new volume')
}
