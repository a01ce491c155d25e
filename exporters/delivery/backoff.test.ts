import fc from 'fast-check'
import { expect, test } from 'vitest'
import { afterProbe, afterSend, allowance } from './backoff.ts'

const day = 86_400_000
const failures = [{ outcome: 'uncertain' }, { outcome: 'not_accepted', retry: 'retryable' }]

test('after further uncertain results, single items go 1, 2, 4 … 60 minutes apart', () => {
  let backoff = null
  const waits = Array.from({ length: 9 }, () => {
    backoff = afterSend(backoff, [failures[0]], 0)
    return backoff.trialAt / 60_000
  })
  expect(waits).toEqual([0, 1, 2, 4, 8, 16, 32, 60, 60])
})

test('however probes and sends fail for a day, at most 50 items are stranded and no probe is over 30 s away', () => {
  const cycle = (item) => fc.array(item, { minLength: 1 })
  const property = fc.property(cycle(fc.boolean()), cycle(fc.constantFrom(...failures)), (probes, sends) => {
    let [backoff, stranded] = [null, 0]
    for (let [now, turn] = [0, 0]; now < day; turn++) {
      const items = allowance(backoff, 16)
      if (items === 0) {
        if (backoff.probeAt - now > 30_000) throw new Error('A probe is too far off')
        now = backoff.probeAt
        backoff = afterProbe(backoff, probes[turn % probes.length] ? null : 'down', now)
      } else {
        const result = sends[turn % sends.length]
        if (result.outcome === 'uncertain') stranded += items
        backoff = afterSend(backoff, [result], now)
      }
    }
    expect(stranded).toBeLessThanOrEqual(50)
    expect(allowance(afterSend(backoff, [{ outcome: 'accepted' }], day), 16)).toBe(16)
  })
  fc.assert(property)
})
