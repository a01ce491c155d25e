// What stops `serve` from starting, and what it then says.
import { execFileSync, spawnSync } from 'node:child_process'
import { appendFileSync, chmodSync, chownSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { share } from '../api/support/requests.ts'
import { tempFolder } from '../support/cleanup.ts'
import { bin, createLaptop, freePort, serve, startCommand } from '../support/processes.ts'

const isRoot = process.getuid() === 0
const user = isRoot ? 54321 : process.getuid()
const serveOn = (PLANHOUSE_HOME, env) => serve({ DATABASE_URL: '', PLANHOUSE_HOME, ...env })

/** What `serve` says as an ordinary user, for whom a folder's mode counts. */
async function refusalOn(home) {
  const env = { PATH: process.env.PATH, PLANHOUSE_HOME: home, PLANHOUSE_PORT: String(await freePort()) }
  const options = { env, encoding: 'utf8', timeout: 50_000, ...(isRoot && { uid: user, gid: user }) }
  const { status, stderr } = spawnSync(process.execPath, [bin, 'serve', '--no-exporters'], options)
  expect(status).toBe(1)
  expect(stderr).not.toMatch(/^\s+at /m)
  return stderr
}

function folderWith(mode, owner = user) {
  const folder = tempFolder()
  if (isRoot) chownSync(folder, owner, owner)
  chmodSync(folder, mode)
  return folder
}

// As root, the checkout or Node itself may lie where no other user can read.
const canSwitchUser = isRoot && spawnSync(process.execPath, [bin, '--version'], { uid: user, gid: user }).status === 0

describe.skipIf(isRoot && !canSwitchUser)('a home that the user cannot write', () => {
  test('is named with its mode, if it is their own', async () => {
    const home = folderWith(0o500)
    expect(await refusalOn(home)).toContain(`the mode of ${home} forbids it. Run "chmod u+rwx ${home}"`)
  })

  test('is named if a file is in its way', async () => {
    const home = join(folderWith(0o700), 'home')
    writeFileSync(home, '')
    expect(await refusalOn(home)).toContain(`${home} is a file`)
  })

  test.runIf(isRoot)("is named with its owner, if it is another's", async () => {
    const home = folderWith(0o755, 0)
    expect(await refusalOn(home)).toContain(`${home} belongs to uid 0. Run "chown -R ${user} ${home}"`)
    expect(await refusalOn(join(home, 'new'))).toContain(`"mkdir -p ${home}/new && chown -R ${user} ${home}/new"`)
    chmodSync(home, 0o700)
    expect(await refusalOn(home)).toMatch(`${home}/config.jsonc: it or its folder is closed to uid ${user}`)
  })

  test.runIf(isRoot)("is named if only the data in it is another's", async () => {
    const home = folderWith(0o700)
    mkdirSync(join(home, 'postgres/data'), { recursive: true })
    chownSync(join(home, 'postgres'), user, user)
    expect(await refusalOn(home)).toContain(`${home}/postgres/data belongs to uid 0`)
  })
})

test('a port in use is named, with the setting that changes it', async () => {
  const { PLANHOUSE_PORT } = (await serve()).env
  await expect(serveOn(tempFolder(), { PLANHOUSE_PORT })).rejects.toThrow(
    new RegExp(`127.0.0.1:${PLANHOUSE_PORT}: another program uses that port.*PLANHOUSE_PORT`),
  )
})

test('health finds a server that was given its port as a flag, and fails once that is killed', async () => {
  const [port, unused] = [await freePort(), await freePort()]
  const server = await serve({ PLANHOUSE_PORT: String(unused) }, ['--no-exporters', '--port', String(port)])
  const owner = createLaptop(server.env)
  expect(await owner.json('health')).toEqual({ ready: true, url: `http://127.0.0.1:${port}` })
  expect((await owner.run('health', '--port', String(unused))).code).toBe(1)
  await server.stop('SIGKILL')
  expect(await owner.run('health')).toMatchObject({ code: 1, stderr: expect.stringContaining(`:${port}`) })
})

describe('a home that has been served from', async () => {
  const original = await serveOn(tempFolder())
  const { reviewer } = await share(original)
  await original.stop()
  const copy = () => {
    const home = tempFolder()
    execFileSync('cp', ['-a', `${original.env.PLANHOUSE_HOME}/.`, home])
    return { home, at: (name) => join(home, 'postgres', name) }
  }

  test('opens after a copy that loosened its modes and made a file of its pipe', async () => {
    const { home, at } = copy()
    execFileSync('chmod', ['-R', 'g+rwX', at('')])
    rmSync(at('lifeline'))
    writeFileSync(at('lifeline'), '')
    expect((await reviewer.via(await serveOn(home)).get()).status).toBe(200)
    expect(statSync(at('')).mode & 0o777).toBe(0o700)
  })

  test('opens with a postgresql.conf that sends the log elsewhere', async () => {
    const { home, at } = copy()
    appendFileSync(at('data/postgresql.conf'), "logging_collector = on\nlog_destination = 'csvlog'\n")
    expect((await reviewer.via(await serveOn(home)).get()).status).toBe(200)
  })

  test('names a typo in postgresql.conf', async () => {
    const { home, at } = copy()
    appendFileSync(at('data/postgresql.conf'), 'shared_bufers = 1GB\n')
    await expect(serveOn(home)).rejects.toThrow('shared_bufers')
  })

  test.each(['password', 'data/PG_VERSION'])('names a missing %s', async (name) => {
    const { home, at } = copy()
    rmSync(at(name))
    await expect(serveOn(home)).rejects.toThrow(`${at(name)} is missing or damaged`)
  })

  test('names the PostgreSQL that it needs and those that there are, also one that is broken', async () => {
    const { home, at } = copy()
    writeFileSync(at('data/PG_VERSION'), '99\n')
    const broken = tempFolder()
    for (const name of ['postgres', 'initdb']) {
      writeFileSync(join(broken, name), '#!/bin/sh\necho libicu is missing >&2; exit 127', { mode: 0o755 })
    }
    const env = {
      PLANHOUSE_HOME: home,
      PLANHOUSE_PORT: String(await freePort()),
      PATH: `${broken}:${process.env.PATH}`,
    }
    const { stderr } = await startCommand(['serve'], { env }).done
    expect(stderr).toMatch(`needs PostgreSQL 99, which made its data folder ${at('data')}`)
    expect(stderr).toMatch(/has only \d+ in \/.* that does not run \(libicu is missing\)/)
    // That would be an empty database.
    expect(stderr).not.toContain('DATABASE_URL')
  })
})
