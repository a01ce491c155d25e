import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { atEnd, tempFolder } from '../../bench/support/cleanup.ts'
import { freePort } from '../../bench/support/server.ts'
import type { Options } from './images.ts'
import { Laptop } from './laptop.ts'
import { Container, create, run, uniqueName } from './podman.ts'
import { ready, urlOf } from './site.ts'
import { passed, skipped } from './steps.ts'

/** Runs the commands that Quadlet makes of deploy/planhouse.container, as systemd would. It installs no unit. */
export async function checkQuadlet(image: string, { quadlet }: Options): Promise<void> {
  if (!existsSync(quadlet)) return skipped(`there is no ${quadlet}. Podman has it from 4.4; --quadlet names another`)
  const [folder, volume, port] = [tempFolder(), await create('volume'), await freePort()]
  const server = new Container(uniqueName('quadlet'))
  const unit = readFileSync('deploy/planhouse.container', 'utf8')
    .replace(/^Image=.*/m, `Image=${image}`)
    .replace(/^ContainerName=.*/m, `ContainerName=${server.name}`)
    .replace(/^Volume=[^:]*/m, `Volume=${volume}`)
    .replace('https://plans.example.com', urlOf(port))
    .replace(':8080:', `:${port}:`)
  writeFileSync(join(folder, 'planhouse.container'), unit)
  const service = String(await run(quadlet, ['-dryrun'], { env: { ...process.env, QUADLET_UNIT_DIRS: folder } }))
  assert.match(service, /^Restart=always$/m)
  passed('the generator accepts the unit')

  const exec = async (key: string): Promise<void> => {
    const line = new RegExp(`^${key}=(.*)`, 'm').exec(service)?.[1] ?? assert.fail(`No ${key} in:\n${service}`)
    // A split of the cgroup needs the one that systemd delegates to the service.
    const command = line.replace(' --cgroups=split', '').replaceAll('%t', folder).replaceAll('%N', 'planhouse')
    await run('sh', ['-c', command])
  }
  atEnd(() => server.remove())
  await exec('ExecStart')
  await ready(port)
  const laptop = await Laptop.start(image)
  await laptop.beginWork(server)
  await exec('ExecStop')
  rmSync(join(folder, 'planhouse.cid'), { force: true })
  await exec('ExecStart')
  await ready(port)
  await laptop.findsItsReview()
  passed('its commands start and stop a server, and the data outlives the container')
}
