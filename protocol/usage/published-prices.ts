// The offline price list of @pydantic/genai-prices. It is large, so this file is imported only on demand.
import { calcPrice, type ModelPrice, type PriceCalculation } from '@pydantic/genai-prices'
import { dayMs, quarterHourMs } from './dates.ts'
import { type PricedRow, type PriceList, type Rates, ratesOf, type Tariff } from './prices.ts'

/** A call to the library costs more than all else that is done with a row, so its answers are kept. */
const known = new Map<string, { tariff: Tariff | undefined; variesByHour: boolean }>()
const maxKnown = 50_000

export const publishedPrices: PriceList = (row, time) => {
  const ofDay = lookUp(row, time - (time % dayMs))
  return (ofDay.variesByHour ? lookUp(row, time - (time % quarterHourMs)) : ofDay).tariff
}

function lookUp(row: PricedRow, time: number) {
  const key = `${time / quarterHourMs} ${row.provider} ${row.model} ${row.serviceTier} ${row.speed}`
  let entry = known.get(key)
  if (!entry) {
    const found = calculate(row, new Date(time))
    const { prices } = found?.model ?? {}
    const variesByHour = Array.isArray(prices) && prices.some(({ constraint }) => constraint?.type === 'time_of_date')
    entry = { tariff: found ? tariffOf(found.model_price) : undefined, variesByHour }
    if (known.size >= maxKnown) known.clear()
    known.set(key, entry)
  }
  return entry
}

/** Nobody runs these on their own machine, so behind an unknown provider, such as a gateway, the maker's price holds. */
const proprietary = /^(?:claude-|gpt-\d|o\d|codex-|gemini-)/i

function calculate({ provider, model, serviceTier, speed }: PricedRow, timestamp: Date): PriceCalculation | null {
  // A suffix such as [1m] asks for a longer context, of the same model.
  const name = (model ?? '').replace(/\[\w+\]$/, '')
  const tier = serviceTier === 'batch' ? { processing: 'batch' } : serviceTier && { service_tier: serviceTier }
  const options = { timestamp, priceContext: { ...tier, ...(speed && { speed }) } as Record<string, string> }
  const ofProvider = calcPrice({}, name, { ...options, providerId: provider ?? undefined })
  return ofProvider ?? (proprietary.test(name) ? calcPrice({}, name, options) : null)
}

function tariffOf(price: ModelPrice): Tariff | undefined {
  if (price.input_mtok === undefined && Object.keys(price).length > 0) return undefined
  const ratesAt = (inputTokens: number): Rates => {
    const rate = (given: ModelPrice[string]): number | undefined =>
      typeof given === 'object'
        ? (given.tiers.findLast(({ start }) => inputTokens > start)?.price ?? given.base)
        : given
    return ratesOf({
      input: rate(price.input_mtok),
      output: rate(price.output_mtok),
      cacheRead: rate(price.cache_read_mtok),
      cacheWrite: rate(price.cache_write_mtok),
      cacheWrite1h: rate(price.cache_write_1h_mtok),
    })
  }
  const starts = Object.values(price).flatMap((it) =>
    typeof it === 'object' ? it.tiers.map(({ start }) => start) : [],
  )
  const tiers = [...new Set(starts)].sort((a, b) => a - b).map((above) => ({ ...ratesAt(above + 1), above }))
  return [ratesAt(0), ...tiers]
}
