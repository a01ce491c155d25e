import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { atEnd } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { givenTeamWithSamples } from './team.ts'

test('the example package installs and delivers as docs/writing-an-exporter.md says', async () => {
  const received = []
  const receiver = createServer(async (request, response) => {
    received.push({ path: request.url, authorization: request.headers.authorization, ...(await json(request)) })
    response.writeHead(204).end()
  }).listen(0, '127.0.0.1')
  await once(receiver, 'listening')
  atEnd(() => receiver.close().closeAllConnections())

  const team = await givenTeamWithSamples()
  const owner = createLaptop({ ...team.server.env, WEBHOOK_TOKEN: 'sesame' })
  const example = fileURLToPath(new URL('../../examples/webhook-exporter', import.meta.url))
  await owner.json('exporters', 'install', example, '--yes')
  await owner.json(
    'destinations',
    'add',
    'hook',
    '--exporter',
    'webhook',
    '--external-project',
    'team',
    '--endpoint',
    `http://127.0.0.1:${receiver.address().port}/usage`,
    '--local-endpoint',
    '--all-projects',
    '--include-history',
    '--credential',
    'token=WEBHOOK_TOKEN',
  )

  await expect.poll(() => new Set(received.map((it) => it.observation.kind)).size).toBe(7)
  await expect.poll(team.status).toMatchObject({ pending: 0, unconfirmed: 0, rejected: 0 })
  expect(new Set(received.map((it) => it.observation.observationId)).size).toBe((await team.status()).accepted)
  expect(received[0]).toMatchObject({ path: '/usage', authorization: 'Bearer sesame', project: 'team' })
})
