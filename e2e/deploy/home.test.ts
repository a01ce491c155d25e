// Which home a server or a command works on, and how a server ends with whatever started it.
import { fork, spawnSync } from 'node:child_process'
import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { bin, createLaptop, freePort, serve } from '../support/processes.ts'

const team = await givenTeam()

test('with DATABASE_URL, a second server on one home is refused, and the files in that home stay', async () => {
  const { env } = team.server
  const ownFile = join(env.PLANHOUSE_HOME, 'serve.log')
  writeFileSync(ownFile, '')
  const second = serve({ ...env, PLANHOUSE_PORT: String(await freePort()) })
  await expect(second).rejects.toThrow(`Another Planhouse is serving from ${env.PLANHOUSE_HOME}`)
  expect(await team.owner.json('health')).toMatchObject({ url: team.server.url })
  expect(existsSync(ownFile)).toBe(true)
})

test("on a connected laptop, a server's command says where to run it, and makes no database", async () => {
  const laptop = await team.connectLaptop()
  for (const command of [['people', 'list'], ['backup', 'file'], ['doctor']]) {
    const { code, stdout, stderr } = await laptop.run(...command)
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(`connected to ${team.server.url}`)])
  }
  expect(readdirSync(laptop.env.PLANHOUSE_HOME)).not.toContain('postgres')
})

test('a command that makes a database says so, once', async () => {
  const shell = createLaptop({ DATABASE_URL: await createDatabase() })
  expect((await shell.run('people', 'list')).stderr).toContain('a new, empty database was made')
  expect((await shell.run('people', 'list')).stderr).toBe('')
})

test.each(['loading', 'serving'])('a server ends when what launched it goes while it is %s', async (stage) => {
  const env = { ...team.server.env, PLANHOUSE_HOME: tempFolder(), PLANHOUSE_PORT: String(await freePort()) }
  const child = fork(bin, ['serve', '--no-exporters'], { env, execArgv: [], silent: true })
  atEnd(() => child.kill())
  let log = ''
  child.stdout.on('data', (text) => (log += text))
  if (stage === 'serving') await expect.poll(() => log).toContain('is serving at')
  child.disconnect()
  await expect.poll(() => child.exitCode).toBe(0)
})

test('on Windows, "npm start" says where a server can run', () => {
  const asWindows = 'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})'
  const { status, stderr } = spawnSync(process.execPath, ['--import', asWindows, 'scripts/prepare.js', 'start'])
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining('WSL 2')])
})
