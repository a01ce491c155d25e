import { expect, test } from 'vitest'
import { givenServer } from '../backup/given.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { fixture } from '../usage/fixtures.ts'

test('a restore on a machine without the old key says how to enter the credentials again, and nothing goes twice', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const { id, credentials } = langfuse.project
  const team = await givenServer(credentials, [])
  const { owner } = team
  const laptop = await team.connectLaptop()
  const collect = () => laptop.json('collect', '--once', '--all', '--from', fixture('journal').path)
  const keys = ['--credential', 'publicKey=publicKey', '--credential', 'secretKey=secretKey']
  const address = ['--endpoint', langfuse.url, '--local-endpoint', '--external-project', id]
  const status = async () => (await owner.json('destinations', 'status'))[0]
  const approveAll = () => owner.json('destinations', 'update', 'lf', '--all-projects', '--include-history')
  await owner.json('destinations', 'add', 'lf', '--exporter', 'langfuse', ...address, ...keys, '--all-projects')
  const file = await team.backUp()
  await collect()
  await approveAll()
  await expect.poll(status).toMatchObject({ pending: 0, accepted: 0 })
  const sent = langfuse.project.spans.length
  expect(sent).toBeGreaterThan(0)

  await team.loseEverything()
  const { stdout } = await owner.run('restore', file)
  expect(stdout).toMatch(/Paused destinations: lf\..*exporters rekey.*--ask-credentials/s)
  await owner.json('devices', 'confirm', '--yes')
  await team.start()
  await collect()
  await approveAll()
  expect((await owner.run('destinations', 'status')).stdout).toMatch(/Paused\. .*restored.*sidecar-key\.json/s)

  await owner.json('exporters', 'rekey', '--yes')
  await owner.json('destinations', 'update', 'lf', ...keys)
  await expect.poll(status, { timeout: 90_000 }).toMatchObject({ confirmed: sent, unconfirmed: 0, pending: 0 })
  expect(langfuse.project.spans).toHaveLength(sent)
}, 240_000)
