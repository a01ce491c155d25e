import fc from 'fast-check'
import { expect, test } from 'vitest'
import { addDays } from '../../../protocol/usage/dates.ts'
import { barsOf, ticksUpTo } from './bars.ts'

const sum = (values) => values.reduce((total, value) => total + value, 0)

test('the bars hold every token and every gap, however many days and models there are', () => {
  const counts = [fc.integer({ min: 1, max: 800 }), fc.nat(12), fc.nat(799)]
  fc.assert(
    fc.property(...counts, (dayCount, modelCount, gapAt) => {
      const daily = Array.from({ length: dayCount }, (_, at) => ({
        date: addDays('2026-01-14', at),
        gaps: at === gapAt % dayCount ? ['disabled'] : [],
      }))
      const models = Array.from({ length: modelCount }, (_, model) => daily.map((_, at) => (at * model) % 7))
      const dailyModels = { ...models.map((tokens) => ({ tokens, spendUsd: [] })) }
      const value = sum(models.flat())
      const totals = { tokens: { value } }
      const { bars, series } = barsOf(
        { total: { daily, totals, spend: { usd: 0 } }, dailyModels, today: '2030-01-01' },
        'tokens',
      )
      expect(sum(bars.flatMap((bar) => bar.parts))).toBe(value)
      expect(series.length).toBeLessThanOrEqual(7)
      expect(bars.length).toBeLessThanOrEqual(100)
      const { date } = daily[gapAt % dayCount]
      expect(bars.filter((bar) => bar.gaps.length)).toEqual(bars.filter((bar) => bar.first <= date && date <= bar.last))
    }),
  )
})

test('the axis reaches the tallest bar in a few steps', () => {
  fc.assert(
    fc.property(fc.double({ min: 1e-6, max: 1e15, noNaN: true }), (max) => {
      const ticks = ticksUpTo(max)
      expect(ticks.at(-1) / max).toBeGreaterThan(0.999999)
      expect(ticks.length).toBeLessThanOrEqual(6)
    }),
  )
})
