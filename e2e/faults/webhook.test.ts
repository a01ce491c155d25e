import { expect, test } from 'vitest'
import { givenChannel } from '../notices/given.ts'
import { journalOf, startTeam, usage } from '../usage/team.ts'
import { eventually, patient, record, sized } from './support/form.ts'

test('a webhook that hangs is cut off, and every channel still gets its notice', patient, async ({ task }) => {
  const team = await startTeam()
  await (await team.connect('Ada')).send(journalOf('shopfront', usage(1000, { costAmount: 1 })))
  // The full form hangs more webhooks than the queue runs jobs at once.
  const hanging = []
  for (let index = 0; index < sized(1, 4); index++)
    hanging.push(await givenChannel(team, { name: `hanging ${index}`, format: 'json' }, 'hang'))
  await eventually(() => expect(hanging[0].hung).toHaveLength(1))

  // A new channel is sent the latest digest.
  const healthy = await givenChannel(team, { name: 'healthy' })
  await eventually(() => expect(healthy.messages).toHaveLength(1))

  for (const { messages, hung } of hanging) {
    await eventually(() => expect(messages).toHaveLength(1))
    expect(hung[0].response.destroyed, 'the connection that hung is closed').toBe(true)
    expect(messages[0].headers['webhook-id']).toBe(hung[0].headers['webhook-id'])
  }
  const settled = { sent: 1, pending: 0, failed: 0, problem: null }
  await eventually(async () =>
    expect((await team.owner.get('/channels')).channels).toMatchObject([...hanging, healthy].map(() => settled)),
  )
  record(task, { 'requests that hung': hanging.length })
})
