import { describe, expect, test } from 'vitest'
import { confirm, confirmBatch, deliver, deliverBatch } from '../../langfuse-exporter/exporter.ts'
import { givenLangfuse } from './given.ts'
import { contextFor, samples, usage, usages } from './observations.ts'

const statuses = async (observations, langfuse) =>
  (await confirmBatch(observations, contextFor(langfuse))).map(({ status }) => status)
const reads = (langfuse) => langfuse.requests.filter(({ kind }) => kind === 'read')

describe.each([
  ['v4', { version: 4 }],
  ['v3', { version: 3 }],
  ['a v3 that ignores the filter', { version: 3, ignoresFilter: true }],
])('on %s', (_, options) => {
  test('each span is present once Langfuse has worked it off, and not before', async () => {
    const langfuse = await givenLangfuse(options)
    await deliverBatch(samples, contextFor(langfuse))
    expect(await confirm(samples[0], contextFor(langfuse))).toEqual({ status: 'not_found_yet' })
    langfuse.advance({ atMost: 4 })
    expect(await statuses(samples, langfuse)).toEqual([...Array(4).fill('present'), ...Array(7).fill('not_found_yet')])
    langfuse.advance()
    expect(await statuses(samples, langfuse)).toEqual(Array(11).fill('present'))
  })

  test('spans are found among hundreds of the same millisecond', async () => {
    const langfuse = await givenLangfuse({ ...options, lagMs: 0 })
    const batch = usages(350)
    await deliverBatch(batch, contextFor(langfuse))
    expect(await statuses(batch.slice(100), langfuse)).toEqual(Array(250).fill('present'))
  })

  test.each([
    ['a cost that was not sent', (span) => Object.assign(span.costDetails, { total: 0.0001 })],
    ['other tokens', (span) => Object.assign(span.usageDetails, { output: 6 })],
    ['a lost bucket', (span) => Object.assign(span, { usageDetails: { input: 10 } })],
    ['another end', (span) => Object.assign(span, { endTime: '2026-12-01T00:00:00.000Z' })],
    ['no parent', (span) => Object.assign(span, { parentObservationId: null })],
    ['other metadata', (span) => Object.assign(span.metadata, { model: 'other' })],
  ])('%s is a mismatch', async (_, change) => {
    const langfuse = await givenLangfuse({ ...options, lagMs: 0 })
    const batch = usages(2)
    await deliverBatch(batch, contextFor(langfuse))
    change(langfuse.project.spans[0])
    expect(await statuses(batch, langfuse)).toEqual(['mismatch', 'present'])
  })
})

test('a span that v4 holds twice is a mismatch', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  await deliver(samples[0], contextFor(langfuse))
  await deliver(samples[0], contextFor(langfuse))
  expect(await statuses([samples[0]], langfuse)).toEqual(['mismatch'])
})

test('what got a 200 and never becomes readable is accepted, not found, and not sent again', async () => {
  const langfuse = await givenLangfuse()
  langfuse.failNext('send', { answer: 'lose' })
  expect(await deliver(samples[0], contextFor(langfuse))).toMatchObject({ outcome: 'accepted' })
  langfuse.advance({ ms: 86_400_000 })
  expect(await confirm(samples[0], contextFor(langfuse))).toEqual({ status: 'not_found_yet' })
  expect(langfuse.requests.filter(({ kind }) => kind === 'send')).toHaveLength(1)
})

test.each([
  ['rateLimited', 1000],
  ['serverError', undefined],
  ['badKey', undefined],
  ['loginPage', undefined],
  ['reset', undefined],
])('a read that fails (%s) says nothing about a span, and ends the reading', async (answer, retryAfterMs) => {
  const langfuse = await givenLangfuse()
  langfuse.failNext('read', { answer })
  const failed = { status: 'not_found_yet', lookupFailed: true, retryAfterMs, code: expect.any(String) }
  expect(await confirmBatch(usages(150), contextFor(langfuse))).toEqual(Array(150).fill(failed))
  expect(reads(langfuse)).toHaveLength(1)
})

test('a hundred spans take one read, and the route that answered is remembered', async () => {
  const langfuse = await givenLangfuse({ version: 3, lagMs: 0 })
  const batch = usages(100)
  await deliverBatch(batch, contextFor(langfuse))
  await confirm(usage(), contextFor(langfuse))
  langfuse.requests.length = 0
  expect(await statuses(batch, langfuse)).toEqual(Array(100).fill('present'))
  expect(reads(langfuse)).toHaveLength(1)
})
