// Provides one PostgreSQL server to the whole suite.
import { randomUUID } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pino } from 'pino'
import { startEmbedded } from '../../db/embedded/start.ts'
import { withLongConnection } from '../../db/long-connection.ts'

// A test file keeps its servers until it ends, and each has up to ten connections.
const connectionLimit = 'max_connections=500'

export default async function setup(project) {
  const { kind, url, stop } = given() ?? (await inContainer()) ?? (await embedded())
  console.log(`Testing against PostgreSQL: ${kind}`)
  project.provide('postgresUrl', url)
  return stop
}

function given() {
  const url = process.env.TEST_DATABASE_URL
  return url ? { kind: 'TEST_DATABASE_URL', url, stop() {} } : undefined
}

async function inContainer() {
  if (process.env.TEST_POSTGRES === 'embedded') return undefined
  const { getContainerRuntimeClient, Wait } = await import('testcontainers')
  if (!(await getContainerRuntimeClient().catch(() => undefined))) return undefined
  const { PostgreSqlContainer } = await import('@testcontainers/postgresql')
  const container = await new PostgreSqlContainer(process.env.TEST_POSTGRES_IMAGE ?? 'docker.io/library/postgres:17')
    .withCommand(['postgres', '-c', connectionLimit])
    // Its port is published on every address.
    .withPassword(randomUUID())
    // Podman's defaults can be more than a host allows.
    .withUlimits({ nofile: { soft: 1024, hard: 4096 }, nproc: { soft: 4096, hard: 4096 } })
    // Podman runs no health check without systemd. The first such line is from the server that sets the image up.
    .withWaitStrategy(Wait.forLogMessage('database system is ready to accept connections', 2))
    .start()
    .catch((cause) => {
      throw new Error('PostgreSQL did not start in a container. TEST_POSTGRES=embedded tests without one.', { cause })
    })
  return { kind: 'a container', url: container.getConnectionUri(), stop: () => container.stop() }
}

async function embedded() {
  const home = mkdtempSync(join(tmpdir(), 'planhouse-test-'))
  const start = () => startEmbedded(home, pino({ level: 'error' }), new AbortController().signal)
  const first = await start()
  await withLongConnection(first.address, (sql) => sql.unsafe(`alter system set ${connectionLimit}`))
  await first.stop()
  const { address, stop } = await start()
  const socketFolder = encodeURIComponent(dirname(address.path))
  return {
    kind: 'embedded',
    url: `postgres://${address.username}:${address.password}@localhost/postgres?host=${socketFolder}`,
    async stop() {
      await stop()
      rmSync(home, { recursive: true, force: true })
    },
  }
}
