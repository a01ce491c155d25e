import { expect, test } from 'vitest'
import { hour, minute, numbered, second, startWorld } from '../exporters/given.ts'
import { fixture } from '../usage/fixtures.ts'
import { statusOf } from '../usage/team.ts'
import { partly, startOtlpReceiver } from './receiver.ts'

const world = await startWorld()

async function givenDestination(projects, settings) {
  return world.destination('otlp', projects, { receiver: await startOtlpReceiver(), ...settings })
}

test('the sample journals reach a receiver with 51,953 tokens, with no installing and no credentials', async () => {
  const { journals } = fixture('journal')
  const projects = []
  for (const journal of journals) projects.push(await world.project([], journal))
  await world.ada.status(journals.map((journal) => statusOf(journal, { isReadToEnd: true })))
  const { receiver, run, status } = await givenDestination(projects)
  await run(minute)
  expect(receiver.tokens()).toBe(51_953)
  expect(await status()).toMatchObject({ condition: 'delivering', accepted: receiver.spans.length, pending: 0 })
})

test('saved headers go along, and saving none takes them away', async () => {
  const project = await world.project(numbered(1))
  const { receiver, run, post } = await givenDestination([project], { credentials: { headers: 'x-key=secret' } })
  await run()
  await post('credentials', { credentials: {} })
  await project.add(...numbered(1))
  await run()
  expect(receiver.requests.map(({ headers }) => headers['x-key'])).toEqual(['secret', undefined])
})

test('no request is made for as long as Retry-After asks, not even a probe', async () => {
  const { receiver, run } = await givenDestination([await world.project(numbered(3))])
  receiver.answer = () => ({ status: 429, headers: { 'retry-after': '120' } })
  await run(119 * second)
  expect(receiver.requests).toHaveLength(1)
  await run(119 * second)
  expect(receiver.requests).toHaveLength(2)
  receiver.answer = () => undefined
  await run(minute)
  expect(receiver.tokens()).toBe(6)
})

test('a partial success is never sent again by itself, and the owner is told', async () => {
  const project = await world.project(numbered(3))
  const { receiver, run, status } = await givenDestination([project])
  receiver.answer = (spans) => (spans.length === 3 ? partly({ rejectedSpans: 1 }) : undefined)
  await run()
  await project.add(...numbered(1, 4))
  await run(hour)
  expect(receiver.requests.flatMap(({ spans }) => spans)).toHaveLength(4)
  expect(await status()).toMatchObject({
    accepted: 1,
    concerns: [{ kind: 'unconfirmed', items: 3, code: 'otlp_partial' }],
  })
})
