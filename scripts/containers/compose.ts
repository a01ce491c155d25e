import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { atEnd, tempFolder } from '../../bench/support/cleanup.ts'
import { freePort } from '../../bench/support/server.ts'
import { type Options, withAnotherMigration } from './images.ts'
import { attempt, Container, type Ended, podman, uniqueName } from './podman.ts'
import { assertEnded, ready, runOnce, urlOf } from './site.ts'
import { eventually, passed, secondsFor } from './steps.ts'
import { backupsIn } from './upgrade.ts'
import { workThrough } from './working-day.ts'

export async function checkCompose(image: string, options: Options): Promise<void> {
  const [folder, project, port] = [tempFolder(), uniqueName('compose'), await freePort()]
  const nextVersion = await withAnotherMigration(image)
  copyFileSync('compose.yaml', join(folder, 'compose.yaml'))
  const settings = {
    PLANHOUSE_IMAGE: image,
    PLANHOUSE_PUBLIC_URL: urlOf(port),
    PUBLISH: `127.0.0.1:${port}`,
    VOLUME_PREFIX: project,
    ...(options.postgres && { POSTGRES_IMAGE: options.postgres }),
  }
  const env = { ...process.env, ...settings, POSTGRES_PASSWORD: undefined }
  const compose = (...args: string[]): Promise<Ended> =>
    attempt(options.compose, ['-f', 'compose.yaml', '-p', project, ...args], { cwd: folder, env })
  const find = (...labels: string[]): Promise<string> => {
    const filters = [`project=${project}`, ...labels].map((label) => `--filter=label=com.docker.compose.${label}`)
    return podman('ps', '--all', '--format={{.Names}}', ...filters)
  }
  const service = async (name: string): Promise<Container> => new Container(await find(`service=${name}`))
  const network = `${project}_default`
  atEnd(async () => {
    await compose('down', '--timeout', '0')
    await podman('volume', 'rm', '--force', ...['postgres', 'server', 'sidecar'].map((name) => `${project}-${name}`))
    await podman('network', 'rm', '--force', network)
  })

  assertEnded(await compose('up', '-d'), 1, /Set POSTGRES_PASSWORD/)
  assert.equal(await find(), '')
  passed('without a password nothing starts')

  // The password has characters that a URL would have to escape.
  writeFileSync(join(folder, '.env'), `POSTGRES_PASSWORD=a/b@c:${randomUUID()}\n`)
  const up = async (): Promise<void> => {
    assertEnded(await compose('up', '-d'), 0)
    await ready(port)
  }
  passed(`on new volumes it is ready ${await secondsFor(up)} after "up"`)
  const [server, sidecar, postgres] = [await service('server'), await service('sidecar'), await service('postgres')]
  const guess = ['-e', 'DATABASE_URL=postgres://planhouse:planhouse@postgres/planhouse', image, 'people', 'list']
  assertEnded(await runOnce(guess, { network }), 1, /password authentication failed/)
  assert.equal(await podman('port', postgres.name), '')
  passed('PostgreSQL refuses another password, and publishes no port')

  const laptop = await workThrough(image, { network, port, server, sidecar, postgres })

  const { privateKey } = JSON.parse(await sidecar.exec('cat', '/data/sidecar-key.json'))
  const search = ({ name }: Container): Promise<Ended> =>
    attempt('podman', ['exec', name, 'grep', '-rlsF', '-e', privateKey, '/data', '/tmp', '/run', '/proc/1/environ'])
  assert.equal(String((await search(sidecar)).stdout), '/data/sidecar-key.json\n')
  assert.equal(String((await search(server)).stdout), '')
  assert.equal(await server.inspect('{{range .Mounts}}{{.Name}}{{end}}'), `${project}-server`)
  const dump = await postgres.exec('pg_dump', '-U', 'planhouse', 'planhouse')
  assert.ok(dump.includes('CREATE TABLE') && !dump.includes(privateKey) && !dump.includes('sk-lf-'))
  passed("neither the server nor the database has the sidecar's key")

  await podman('stop', postgres.name)
  for (const { name } of [server, sidecar]) {
    await eventually(async () =>
      assertEnded(await attempt('podman', ['exec', name, 'planhouse', 'health']), 1, /database/),
    )
  }
  passed('without PostgreSQL, the server and the sidecar are unhealthy')

  const replaceWith = async (version: string): Promise<void> => {
    assertEnded(await compose('down'), 0)
    env.PLANHOUSE_IMAGE = version
  }
  const upAndWhole = async (): Promise<void> => {
    await up()
    await laptop.findsItsReview()
    await eventually(async () => (await service('sidecar')).exec('planhouse', 'health'))
  }
  await replaceWith(nextVersion)
  await upAndWhole()
  passed('"down" and "up" with a newer image keep the data and the key')

  const backups = await backupsIn(await service('server'))
  await replaceWith(image)
  assertEnded(await compose('up', '-d', 'postgres'), 0)
  await eventually(async () => (await service('postgres')).exec('pg_isready', '-h', '127.0.0.1'))
  assertEnded(await compose('run', '--rm', '--no-deps', '-T', 'server', 'restore', ...backups, '--overwrite'), 0)
  assertEnded(await compose('down'), 0)
  await upAndWhole()
  assertEnded(await compose('exec', '-T', 'server', 'planhouse', 'login'), 0, new RegExp(urlOf(port)))
  passed('the old image restores the backup from before that upgrade, and serves')
}
