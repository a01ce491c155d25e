import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { givenTeam, withJournals } from './team.ts'

const team = {}
beforeAll(async () => void Object.assign(team, await givenTeam()))
const invite = async () => (await team.owner.json('invite', 'Ada')).url

test('an invite connects one laptop, which keeps its token private and learns what to tell wld', async () => {
  const [laptop, link] = [createLaptop(), await invite()]
  const { stdout, stderr } = await laptop.run('connect', `<${link}>`)
  expect(stdout).toContain(`"planServerUrl": "${team.server.url}"`)
  expect(stdout).toContain('"workflowMetrics": true')
  const file = join(laptop.env.PLANHOUSE_HOME, 'connection.json')
  expect(statSync(file).mode & 0o777).toBe(0o600)
  expect(stdout + stderr).not.toContain(JSON.parse(readFileSync(file)).token)
  expect((await createLaptop().run('connect', link)).code).toBe(1)
  expect((await laptop.run('connect', link)).stderr).toContain('keeps its earlier connection')
})

test.each([
  [['collect', 'stauts'], 'Choose from: status, select'],
  [['collect', 'status', 'shop'], 'too many arguments'],
  [['collect', '--json'], "needs '--once'"],
  [['collect', 'status', '--from', '../.wld'], 'holds the folder of journals'],
])('the slip %j is named', async (args, message) => {
  const laptop = withJournals(createLaptop())
  const { code, stderr } = await laptop.run(...args.map((it) => it.replace('..', laptop.home)))
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(message) })
})

test('a laptop that already records is not told to turn it on', async () => {
  const laptop = withJournals(createLaptop())
  writeFileSync(join(laptop.home, '.wld/settings.json'), '\ufeff{ "workflowMetrics": { "enabled": true }, }')
  expect((await laptop.run('connect', await invite())).stdout).not.toContain('workflowMetrics')
})

test('a home that cannot be written does not cost the invite', async () => {
  const [file, link] = [join(tempFolder(), 'file'), await invite()]
  writeFileSync(file, '')
  expect((await createLaptop({ PLANHOUSE_HOME: join(file, 'home') }).run('connect', link)).code).toBe(1)
  expect((await createLaptop().run('connect', link)).code).toBe(0)
})

test('plain HTTP to what is not plainly this machine needs a flag', async () => {
  // The test's own server, by an address that the rule does not know for loopback.
  const link = (await invite()).replace('127.0.0.1', '[::ffff:127.0.0.1]')
  const refused = await createLaptop().run('connect', link)
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--allow-http') })
  expect((await createLaptop().run('connect', link, '--allow-http')).stderr).not.toContain('--allow-http')
})

test('a revoked laptop stops, and says how to connect again', async () => {
  const laptop = await team.connectLaptop()
  const writer = laptop.journalWith(1)
  const following = laptop.start('collect', '--all')
  await expect.poll(() => following.output.stderr).toContain('Sending to')
  await team.owner.json('devices', 'revoke', laptop.device.id)
  writer.append(writer.usage(1))
  expect(await following.done).toMatchObject({ code: 1, stderr: expect.stringContaining('planhouse connect') })
  expect((await laptop.run('collect', 'status')).stdout).toMatch(/^\S+ no longer accepts this laptop/)
})

test('a laptop that connects again leaves one live device', async () => {
  const laptop = await team.connectLaptop('Cleo')
  const { device } = await laptop.json('connect', (await team.owner.json('invite', 'Cleo')).url)
  const live = (await team.owner.json('devices', 'list')).filter((it) => it.person.name === 'Cleo' && !it.revokedAt)
  expect(live).toMatchObject([{ id: device.id }])
  expect(await laptop.json('collect', 'status')).toMatchObject({ connection: 'accepted' })
})

test('a choice made for one server sends nothing to the next', async () => {
  const laptop = await team.connectLaptop()
  laptop.journalWith(5)
  await laptop.json('collect', '--once', '--all')
  const next = await givenTeam()
  await laptop.json('connect', (await next.owner.json('invite')).url)
  expect(await laptop.json('collect', '--once')).toEqual({ projects: [], unselected: 1 })
  await next.server.stop()
  expect(await laptop.json('collect', 'status')).toMatchObject({ connection: 'unknown', projects: [{ name: 'shop' }] })
})

test('without an invite or a server of its own, a laptop is told what to do', async () => {
  const { code, stderr } = await createLaptop().run('collect', '--once', '--all')
  expect({ code, stderr }).toMatchObject({ code: 1, stderr: expect.stringContaining('planhouse connect') })
})

test.runIf(process.platform === 'linux')('the service is installed, started and removed', async () => {
  const standIns = tempFolder()
  writeFileSync(join(standIns, 'systemctl'), `#!/bin/sh\necho "$*" >> ${standIns}/calls\n`, { mode: 0o755 })
  const laptop = await team.connectLaptop('Ada', { PATH: standIns, https_proxy: 'http://127.0.0.1:9' })
  laptop.journalWith(1)
  const { unit } = await laptop.json('collect', 'service', '--all', '--from', laptop.root)
  expect((await laptop.json('collect', 'status')).projects).toMatchObject([{ selected: true }])
  expect(unit).toBe(join(laptop.home, '.config/systemd/user/planhouse-collect.service'))
  expect(readFileSync(unit, 'utf8')).toContain(`planhouse.js" "collect" "--from" "${laptop.root}"`)
  expect(readFileSync(unit, 'utf8')).toContain('"https_proxy=http://127.0.0.1:9"')
  const lastCall = () => readFileSync(join(standIns, 'calls'), 'utf8').trim().split('\n').at(-1)
  expect(lastCall()).toBe('--user enable --now planhouse-collect.service')
  await laptop.json('collect', 'service', '--remove')
  expect(lastCall()).toBe('--user disable --now planhouse-collect.service')
  expect(existsSync(unit)).toBe(false)
})
