import type { StatedPrice } from './prices.ts'

/**
 * List prices of the coding agents' current models, in USD for a million tokens. The published list can lag behind
 * them by months, so these hold wherever it has no price. They are those of the catalog in `@earendil-works/pi-ai`.
 */
export const recentPrices: StatedPrice[] = [
  { model: 'claude-opus-5-6', from: null, input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
  { model: 'gpt-6.3-astra', from: null, input: 8, output: 40, cacheRead: 0.4, cacheWrite: 10 },
]
