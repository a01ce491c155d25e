import fc from 'fast-check'
import { expect, test } from 'vitest'
import { afterProbe, afterSend, allowance } from './trouble.ts'

const day = 86_400_000
const failures = [{ outcome: 'uncertain' }, { outcome: 'not_accepted', retry: 'retryable' }]

test('after further uncertain results, single items go 1, 2, 4 … 60 minutes apart', () => {
  let trouble = null
  const waits = Array.from({ length: 9 }, () => {
    trouble = afterSend(trouble, [failures[0]], 0)
    return trouble.trialAt / 60_000
  })
  expect(waits).toEqual([0, 1, 2, 4, 8, 16, 32, 60, 60])
})

test('however probes and sends fail for a day, at most 50 items are stranded and no probe is over 30 s away', () => {
  const cycle = (item) => fc.array(item, { minLength: 1 })
  const property = fc.property(cycle(fc.boolean()), cycle(fc.constantFrom(...failures)), (probes, sends) => {
    let [trouble, stranded] = [null, 0]
    for (let [now, turn] = [0, 0]; now < day; turn++) {
      const items = allowance(trouble, 16)
      if (items === 0) {
        if (trouble.probeAt - now > 30_000) throw new Error('A probe is too far off')
        now = trouble.probeAt
        trouble = afterProbe(trouble, probes[turn % probes.length] ? null : 'down', now)
      } else {
        const result = sends[turn % sends.length]
        if (result.outcome === 'uncertain') stranded += items
        trouble = afterSend(trouble, [result], now)
      }
    }
    expect(stranded).toBeLessThanOrEqual(50)
    expect(allowance(afterSend(trouble, [{ outcome: 'accepted' }], day), 16)).toBe(16)
  })
  fc.assert(property)
})
