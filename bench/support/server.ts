import { execFile } from 'node:child_process'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import getPort from 'get-port'
import { launch, outputOf, whenServing } from '../../cli/launch.ts'
import type { Sql } from '../../db/connection.ts'
import { withDatabase } from '../../db/open.ts'
import { atEnd, tempFolder } from './cleanup.ts'

export const bin = fileURLToPath(new URL('../../dist/planhouse.js', import.meta.url))
const migrationsFolder = fileURLToPath(new URL('../../dist/migrations', import.meta.url))

export type Environment = Record<string, string>

export interface BenchServer {
  url: string
  home: string
  /** Pass it to `startServer` to start this server again, or to `runCommand` for a command on its home. */
  env: Environment
  pid: number
  /** A connection of the bench's own, to fill or inspect the database. */
  withSql<T>(work: (sql: Sql) => Promise<T>): Promise<T>
  stop(): Promise<void>
}

// A bench writes more than a team does. Durability, logging and every other limit are the defaults.
const raisedLimits = {
  PLANHOUSE_WRITES_PER_MINUTE: '1000000000',
  PLANHOUSE_MAX_COMMENTS_PER_SPACE: '1000000000',
  PLANHOUSE_MAX_SPACE_BYTES: String(2 ** 40),
  PLANHOUSE_MAX_TOTAL_BYTES: String(2 ** 40),
}

/** The built `planhouse serve` on a new home, with its private PostgreSQL. It is stopped when the suite ends. */
export async function startServer(overrides: Environment = {}, flags: string[] = []): Promise<BenchServer> {
  const home = overrides.PLANHOUSE_HOME ?? tempFolder()
  const port = overrides.PLANHOUSE_PORT ?? String(await freePort())
  const env = { ...raisedLimits, ...overrides, PLANHOUSE_HOME: home, PLANHOUSE_PORT: port }
  const server = launch(bin, ['serve', ...flags], { env: { HOME: home, ...env } })
  const stop = async (): Promise<void> => void (await server.stop())
  atEnd(stop)
  server.child.stderr.pipe(process.stderr)
  server.child.stdout.on('data', (lines: string) => {
    if (/"level":"(warn|error)"/.test(lines)) process.stderr.write(lines)
  })
  await whenServing(server)
  const place = { url: overrides.DATABASE_URL, home, migrationsFolder }
  const withSql: BenchServer['withSql'] = (work) => withDatabase(place, work)
  return { url: `http://127.0.0.1:${port}`, home, env, pid: server.child.pid ?? 0, withSql, stop }
}

/** The address at which a second server finds the private PostgreSQL that `sql` is connected to. */
export function urlOf({ options: { user, pass, path } }: Sql): string {
  return `postgres://${user}:${pass}@localhost/postgres?host=${encodeURIComponent(dirname(String(path)))}`
}

/** Runs the built bin and returns its stdout. It rejects if the command fails. */
export function runCommand(args: string[], env: Environment = {}, cwd?: string): Promise<string> {
  return outputOf(launch(bin, args, { cwd, env: { HOME: env.PLANHOUSE_HOME ?? tempFolder(), ...env } }))
}

export const freePort = (): Promise<number> => getPort({ host: '127.0.0.1' })

export async function residentMegabytes(pid: number): Promise<number> {
  const { stdout: kibibytes } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)])
  return (Number(kibibytes) * 1024) / 1e6
}
