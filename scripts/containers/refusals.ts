import { chmodSync } from 'node:fs'
import { tempFolder } from '../../bench/support/cleanup.ts'
import { Container, confined, podman } from './podman.ts'
import { assertEnded, createSite, runOnce, serve, stopCleanly } from './site.ts'
import { eventually, passed } from './steps.ts'

/** Checks what a container says when it cannot start. */
export async function checkRefusals(image: string): Promise<void> {
  const folder = tempFolder()
  chmodSync(folder, 0o755)
  assertEnded(await runOnce(['-v', `${folder}:/data:z`, image]), 1, /\/data belongs to uid \d+.*chown -R 10001 \/data/)
  passed("a folder of another user's is named, with the chown that mends it")

  const site = await createSite()
  const mount = `${site.volume}:/data`
  const server = await serve(image, site, '--user', '4242:4242')
  const beside = `container:${server.name}`
  assertEnded(await runOnce([image], { network: beside }), 1, /0\.0\.0\.0:8080: another program.*PLANHOUSE_PORT/)
  passed('any uid can serve from a new volume, and a port in use is named')
  await stopCleanly(server)

  assertEnded(await runOnce(['-v', mount, image]), 1, /as uid 10001: \/data\/postgres belongs to uid 4242/)
  const asOwner = ['--user', '4242:4242']
  assertEnded(await runOnce([...asOwner, '-v', `${mount}:ro`, image]), 1, /\/data\/postgres .* read-only/)
  passed('a volume of another uid, and a read-only one, are named')

  const withFlags = await Container.start('flags', ...confined, ...asOwner, '-v', mount, image, 'serve', '--port=9000')
  await eventually(() => podman('healthcheck', 'run', withFlags.name))
  await stopCleanly(withFlags)
  passed('the health check follows a port given as a flag')

  const hidden = ['--mount', 'type=tmpfs,destination=/usr/lib/postgresql,notmpcopyup']
  assertEnded(await runOnce([...hidden, image]), 1, /needs PostgreSQL 15 or later, and this machine has none/)
  await podman(
    'run',
    '--rm',
    ...asOwner,
    '-v',
    mount,
    '--entrypoint=sh',
    image,
    '-c',
    'echo 9 > postgres/data/PG_VERSION',
  )
  assertEnded(await runOnce([...asOwner, '-v', mount, image]), 1, /needs PostgreSQL 9, .*\/data\/postgres\/data/)
  passed('missing binaries, and data of another major, are named')
}
