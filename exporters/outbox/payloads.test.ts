import { createHmac } from 'node:crypto'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import sample from '../../e2e/fixtures/observations.json'
import { observer } from '../../protocol/exporters/observations.ts'
import { referencesBy } from './payloads.ts'

test('references are HMAC-SHA-256', () => {
  const key = fc.uint8Array({ minLength: 32, maxLength: 32 })
  const property = fc.property(key, fc.array(fc.string({ unit: 'grapheme', maxLength: 60 })), (secret, messages) => {
    const expected = messages.map((message) => createHmac('sha256', secret).update(message).digest('hex'))
    expect(messages.map(referencesBy(secret))).toEqual(expected)
  })
  fc.assert(property)
})

test("rows become the contract's sample observations, and nothing else of them leaves", () => {
  const { ownerUuid, projectRoot, historyEpoch, rows } = sample.derivation
  const key = Uint8Array.from({ length: 32 }, (_, index) => index)
  const observe = observer(referencesBy(key), { id: projectRoot, personId: ownerUuid })
  const observed = sample.observations.map(({ kind, occurredAt, fields }, index) => {
    const measured = Object.entries(fields).filter(([name, value]) => value !== null || !/At$|^reasoning/.test(name))
    const others = { v: 2, line: 1, cwdHash: historyEpoch, agent: 'engineer', turnId: 'turn' }
    return observe({ event: kind, ts: occurredAt, ...others, ...Object.fromEntries(measured), ...rows[index] })
  })
  expect(observed).toStrictEqual(sample.observations)
})
