// The private PostgreSQL among processes that are not its own. e2e/api/database.test.ts has its ordinary life.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, closeSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findBinaries } from '../../db/embedded/binaries.ts'
import { LivenessPipe } from '../../db/embedded/liveness-pipe.ts'
import { share } from '../api/support/requests.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { freePort, serve, startCommand } from '../support/processes.ts'

async function givenHome() {
  const env = { DATABASE_URL: '', PLANHOUSE_HOME: tempFolder(), PLANHOUSE_PORT: String(await freePort()) }
  const folder = join(env.PLANHOUSE_HOME, 'postgres')
  const start = (extra) => startCommand(['serve', '--no-exporters'], { env: { ...env, ...extra } })
  return { env, folder, data: join(folder, 'data'), pidFile: join(folder, 'data/postmaster.pid'), start }
}

function run(program, args, options) {
  const child = spawn(program, args, { stdio: 'ignore', ...options })
  const ended = once(child, 'exit')
  const stop = () => {
    child.kill('SIGINT')
    return ended
  }
  atEnd(stop)
  return { child, stop }
}

const onLinux = test.runIf(process.platform === 'linux')

test('a start waits for the initdb of one that was killed', async () => {
  const { env, folder, start } = await givenHome()
  // An initdb that says when it has begun, and goes on when told.
  const [slow, real] = [tempFolder(), findBinaries()]
  chmodSync(slow, 0o777)
  const script = (name, text) => writeFileSync(join(slow, name), `#!/bin/sh\n${text}`, { mode: 0o755 })
  script('postgres', `exec ${real}/postgres "$@"`)
  script('initdb', `: > ${slow}/begun; until [ -e ${slow}/go ]; do sleep 0.05; done; exec ${real}/initdb "$@"`)
  const go = () => writeFileSync(join(slow, 'go'), '')
  const first = start({ PATH: `${slow}:${process.env.PATH}` })
  atEnd(go)
  await expect.poll(() => existsSync(join(slow, 'begun'))).toBe(true)
  await first.stop('SIGKILL')

  const { output } = start()
  await expect.poll(() => output.stdout).toContain('Waiting for the processes of PostgreSQL')
  expect(existsSync(join(folder, 'data'))).toBe(false)
  go()
  await expect.poll(() => output.stdout, { timeout: 50_000 }).toContain('is serving at')
  await share({ url: `http://127.0.0.1:${env.PLANHOUSE_PORT}` })
})

onLinux("the pid of another container's PostgreSQL is not signalled in this one", async () => {
  const { env, folder, pidFile, start } = await givenHome()
  await (await serve(env)).stop()
  // All that shows of such a PostgreSQL while it shuts down: it holds the liveness pipe, and its pid is someone's here.
  const pipe = new LivenessPipe(folder)
  pipe.hold()
  const readEnd = pipe.openReadEnd()
  pipe.release()
  const bystander = run('sleep', ['600'])
  writeFileSync(pidFile, `${bystander.child.pid}\n`)

  const { output } = start()
  await expect.poll(() => output.stdout).toContain('Waiting for the processes of PostgreSQL')
  closeSync(readEnd)
  await expect.poll(() => output.stdout).toContain('is serving at')
  expect(bystander.child.signalCode).toBe(null)
})

onLinux('a PostgreSQL that was started by hand on the folder is named, and keeps its lock', async () => {
  const { env, folder, data, pidFile } = await givenHome()
  await (await serve(env)).stop()
  const { uid, gid } = statSync(data)
  const args = ['-D', data, '-k', folder, '-c', 'listen_addresses=']
  const byHand = run(join(findBinaries(), 'postgres'), args, { uid, gid, cwd: '/' })
  await expect.poll(() => readFileSync(pidFile, 'utf8')).toContain('ready')
  await expect(serve(env)).rejects.toThrow(`kill -INT ${byHand.child.pid}`)
  expect(existsSync(pidFile)).toBe(true)
  await byHand.stop()
  await share(await serve(env))
})
