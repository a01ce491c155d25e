// What one request costs. The sums and the exports both ask here, so they agree to the last digit.
import { shellWord } from '../team/shell-word.ts'
import type { Row } from './rows.ts'

/** USD for a million tokens of each kind. */
export interface Rates {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
  cacheWrite1h: number
}

/** A request pays, for all its tokens, the rates of the last tier whose `above` its whole input exceeds. */
export type Tariff = [base: Rates, ...tiers: (Rates & { above: number })[]]

/** A price that an owner has set. */
export interface StatedPrice {
  /** In lower case, with or without its provider. */
  model: string
  /** The first UTC day on which it holds, or null if it always did. */
  from: string | null
  input: number
  output: number
  cacheRead: number | null
  cacheWrite: number | null
}

export type PricedRow = Omit<Row, 'line' | 'event'>

/** Looks up the tariff that holds for a request in a list of prices. */
export type PriceList = (row: PricedRow, time: number) => Tariff | undefined

export interface Cost {
  usd: number
  kind: 'reported' | 'estimated'
}

/** Gives undefined for a request that has no price, which is not the same as a cost of 0. */
export type Pricing = (row: PricedRow) => Cost | undefined

/** A row counts at the moment that its work ended, however late it was written. */
export function timeOf(row: Pick<Row, 'completedAt' | 'endedAt' | 'ts'>): number {
  return row.completedAt ?? Date.parse(row.endedAt ?? row.ts)
}

/** The cost that wld recorded with a request. */
export function recordedCost({ costAmount, costCurrency, costSource }: PricedRow): Cost | undefined {
  if (typeof costAmount !== 'number' || costCurrency !== 'USD') return undefined
  if (costSource === 'reported') return { usd: costAmount, kind: 'reported' }
  return costSource === 'calculated' ? { usd: costAmount, kind: 'estimated' } : undefined
}

/** A request without a recorded cost is priced by the first list that knows its model. */
export function pricingBy(lists: PriceList[]): Pricing {
  return (row) => {
    const recorded = recordedCost(row)
    if (recorded || !row.model || !hasTokens(row)) return recorded
    const time = timeOf(row)
    for (const list of lists) {
      const tariff = list(row, time)
      if (tariff) return { usd: costAt(tariff, row), kind: 'estimated' }
    }
    return undefined
  }
}

export function hasTokens(row: PricedRow): boolean {
  return Boolean(row.inputTokens || row.outputTokens || row.cacheReadTokens || row.cacheWriteTokens)
}

function costAt([base, ...tiers]: Tariff, row: PricedRow): number {
  const [read, written] = [row.cacheReadTokens ?? 0, row.cacheWriteTokens ?? 0]
  const [input, cached] = [row.inputTokens ?? 0, read + written]
  // Where a row does not say, its input is taken to hold the cache if it can, which is the lower estimate.
  const isCacheApart = row.v === 'transcript' || row.inputCacheBasis === 'excludes_cache' || cached > input
  const uncached = isCacheApart ? input : input - cached
  const writtenFor1h = Math.min(row.cacheWrite1hTokens ?? 0, written)
  const rates = tiers.findLast(({ above }) => uncached + cached > above) ?? base
  const millionths =
    uncached * rates.input +
    (row.outputTokens ?? 0) * rates.output +
    read * rates.cacheRead +
    (written - writtenFor1h) * rates.cacheWrite +
    writtenFor1h * rates.cacheWrite1h
  return Math.round(millionths * 1e6) / 1e12
}

/** Cached tokens without a rate of their own cost as much as input, and one-hour writes as much as other writes. */
export function ratesOf(given: { [Kind in keyof Rates]?: number | null }): Rates {
  const input = given.input ?? 0
  const cacheWrite = given.cacheWrite ?? input
  const cacheWrite1h = given.cacheWrite1h ?? cacheWrite
  return { input, output: given.output ?? 0, cacheRead: given.cacheRead ?? input, cacheWrite, cacheWrite1h }
}

/** A price for the model with its provider comes before one for the model alone, and a later one before an earlier. */
export function listOf(prices: StatedPrice[]): PriceList {
  const latestFirst = prices
    .map((price) => ({ ...price, since: Date.parse(price.from ?? '0000-01-01'), tariff: [ratesOf(price)] as Tariff }))
    .sort((a, b) => b.since - a.since)
  return ({ provider, model }, time) => {
    const find = (name: string) => latestFirst.find((it) => it.since <= time && it.model === name.toLowerCase())
    return (find(`${provider ?? 'unavailable'}/${model}`) ?? find(model ?? ''))?.tariff
  }
}

/** The command that gives a model, as the report names it, a price. */
export function priceCommand(model: string): string {
  return `planhouse prices set ${shellWord(model)} --input USD --output USD`
}
