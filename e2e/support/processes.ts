// Runs the built bin, as users do.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import getPort from 'get-port'
import { atEnd, tempFolder } from './cleanup.ts'
import { createDatabase } from './database.ts'

export const bin = fileURLToPath(new URL('../../dist/planhouse.js', import.meta.url))

export const freePort = () => getPort({ host: '127.0.0.1' })

/** `output` grows while it runs; `done` resolves to all of it and the exit code. */
export function startCommand(args, { env, cwd } = {}) {
  const child = spawn(process.execPath, [bin, ...args], { cwd, env: { PATH: process.env.PATH, ...env } })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  const done = once(child, 'close').then(([code]) => ({ ...output, code }))
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal)
    return done
  }
  atEnd(stop)
  return { child, output, done, stop }
}

/** A person's machine: a folder to work in and a home of its own. */
export function createLaptop(extraEnv) {
  const [cwd, home] = [tempFolder(), tempFolder()]
  const env = { HOME: home, PLANHOUSE_HOME: `${home}/.planhouse`, ...extraEnv }
  const start = (...args) => startCommand(args, { cwd, env })
  const run = (...args) => start(...args).done
  const json = async (...args) => {
    const { code, stdout, stderr } = await run(...args, '--json')
    if (code !== 0) throw new Error(`planhouse ${args[0]} exited with ${code}: ${stderr}`)
    return JSON.parse(stdout)
  }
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
  await new Promise((resolve, reject) => {
    command.child.stdout.on('data', () => command.output.stdout.includes('is serving at') && resolve())
    command.done.then(({ stdout, stderr }) => reject(new Error(`serve ended: ${stdout}${stderr}`)))
  })
  return { ...command, env, url: `http://127.0.0.1:${env.PLANHOUSE_PORT}` }
}
