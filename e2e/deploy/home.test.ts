// Which home a server or a command works on, and how a server ends with whatever started it.
import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop, freePort, serve, startCommand } from '../support/processes.ts'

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
  for (const command of [['report'], ['backup', 'file'], ['doctor']]) {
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

test('a server ends with the process that launched it, even while it is still loading', async () => {
  const { env, child } = await serve()
  const early = startCommand(['serve', '--no-exporters'], {
    env: { ...env, PLANHOUSE_HOME: tempFolder(), PLANHOUSE_PORT: String(await freePort()) },
  })
  for (const launched of [early.child, child]) launched.disconnect()
  await expect.poll(() => [early.child.exitCode, child.exitCode], { timeout: 40_000 }).toEqual([0, 0])
})
