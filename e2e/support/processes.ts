// Runs the built bin, as users do.
import { fileURLToPath } from 'node:url'
import getPort from 'get-port'
import { launch, outputOf, whenServing } from '../../cli/launch.ts'
import { atEnd, tempFolder } from './cleanup.ts'
import { createDatabase } from './database.ts'

export const bin = fileURLToPath(new URL('../../dist/planhouse.js', import.meta.url))

export const freePort = () => getPort({ host: '127.0.0.1' })

/** `output` grows while it runs; `done` resolves to all of it and the exit code. */
export function startCommand(args, { env, cwd } = {}) {
  // Without HOME, Node would look up the developer's own home folder.
  const command = launch(bin, args, { cwd, env: { HOME: env?.PLANHOUSE_HOME ?? tempFolder(), ...env } })
  atEnd(command.stop)
  return command
}

/** A person's machine: a folder to work in and a home of its own. */
export function createLaptop(extraEnv) {
  const [cwd, home] = [tempFolder(), tempFolder()]
  const env = { HOME: home, PLANHOUSE_HOME: `${home}/.planhouse`, ...extraEnv }
  const start = (...args) => startCommand(args, { cwd, env })
  const run = (...args) => start(...args).done
  const json = async (...args) => JSON.parse(await outputOf(start(...args, '--json')))
  return { cwd, home, env, start, run, json }
}

/**
 * `planhouse serve` on a new database. Pass the `env` of an earlier one to restart it, its DATABASE_URL for a
 * replica, or an empty DATABASE_URL for the embedded PostgreSQL. With `flags` empty it has its sidecar.
 */
export async function serve(overrides = {}, flags = ['--no-exporters']) {
  const env = { PLANHOUSE_HOME: tempFolder(), PLANHOUSE_PORT: String(await freePort()), ...overrides }
  env.DATABASE_URL ??= await createDatabase()
  const command = startCommand(['serve', ...flags], { env })
  await whenServing(command)
  return { ...command, env, url: `http://127.0.0.1:${env.PLANHOUSE_PORT}` }
}
