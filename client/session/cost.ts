import type { RawSession } from '../../agents/session-format.ts'
import { pricingBy } from '../../protocol/usage/prices.ts'

/** Prices a Session's requests as the report does, but for an owner's own prices, which only the server has. */
export async function withEstimatedCost(raw: RawSession): Promise<RawSession> {
  if (!raw.requests?.length) return raw
  const { publishedPrices } = await import('../../protocol/usage/published-prices.ts')
  const price = pricingBy([publishedPrices])
  const costs = raw.requests.flatMap((request) => price({ ...request, v: 'transcript' })?.usd ?? [])
  const cost = { sum: costs.length ? costs.reduce((a, b) => a + b) : null, missing: raw.requests.length - costs.length }
  return { ...raw, header: { ...raw.header, totals: { ...raw.header.totals, cost, isCostEstimated: true } } }
}
