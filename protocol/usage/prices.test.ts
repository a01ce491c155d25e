import { calcPrice } from '@pydantic/genai-prices'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { listOf, priceCommand, pricingBy } from './prices.ts'
import { publishedPrices } from './published-prices.ts'

const published = pricingBy([publishedPrices])
const request = (fields) => ({ v: 'transcript', ts: '2026-11-01T12:00:00.000Z', inputTokens: 1000, ...fields })
const usdOf = (fields, price = published) => price(request(fields))?.usd

test('a request costs what the library says, at any size, date and tier', () => {
  const count = fc.nat(150_000)
  const requests = fc.record({
    name: fc.constantFrom(
      'anthropic claude-sonnet-4-5',
      'anthropic claude-opus-4-6',
      'amazon-bedrock us.anthropic.claude-sonnet-4-5-20250929-v1:0',
      'openai gpt-5.4',
      'openai gpt-5.6-sol',
      'deepseek deepseek-chat',
    ),
    time: fc.integer({ min: Date.parse('2025-06-01'), max: Date.parse('2027-04-01') }),
    serviceTier: fc.constantFrom(undefined, 'priority', 'flex'),
    counts: fc.tuple(count, count, count, count, count),
  })
  fc.assert(
    fc.property(requests, ({ name, time, serviceTier, counts: [input, output, read, written, written1h] }) => {
      const [provider, model] = name.split(' ')
      const usage = {
        input_tokens: input + 1 + read + written + written1h,
        output_tokens: output,
        cache_read_tokens: read,
        cache_write_tokens: written + written1h,
        cache_write_1h_tokens: written1h,
      }
      const priceContext = serviceTier && { service_tier: serviceTier }
      const expected = calcPrice(usage, model, { providerId: provider, timestamp: new Date(time), priceContext })
      const row = { provider, model, serviceTier, ts: new Date(time).toISOString(), inputTokens: input + 1 }
      const cache = { cacheReadTokens: read, cacheWriteTokens: written + written1h, cacheWrite1hTokens: written1h }
      expect(usdOf({ ...row, ...cache, outputTokens: output })).toBeCloseTo(expected.total_price, 9)
    }),
    { numRuns: 300 },
  )
})

test('one token above a long-context tier reprices the whole request', () => {
  const sonnet = { provider: 'anthropic', model: 'claude-sonnet-4-5' }
  expect([200_000, 200_001].map((inputTokens) => usdOf({ ...sonnet, inputTokens }))).toEqual([0.6, 1.200006])
})

test.each([
  ['anthropic', 'claude-opus-5-6[1m]', 0.004],
  ['google-vertex', 'claude-sonnet-4-5@20250929', 0.003],
  ['anthropic', 'claude-opus-5-6', 0.004],
  ['openai', 'gpt-6.3-astra', 0.008],
  ['our-gateway', 'gpt-6.3-astra', 0.008],
  ['our-gateway', 'gpt-5.4', 0.0025],
  ['ollama', 'gpt-oss-20b', undefined],
  ['claude-cli', 'sonnet', undefined],
  ['anthropic', undefined, undefined],
])('1,000 tokens of %s/%s cost %s', (provider, model, usd) => expect(usdOf({ provider, model })).toBe(usd))

test("an owner's price holds from its day, one with a provider comes first, and a recorded cost before all", () => {
  const stated = (model, from, input) => ({ model, from, input, output: 0, cacheRead: null, cacheWrite: null })
  const price = pricingBy([
    listOf([stated('own', '2026-11-01', 2), stated('own', '2026-10-01', 1), stated('acme/own', null, 7)]),
  ])
  const on = (ts, provider) => usdOf({ ts, provider, model: 'Own' }, price)
  expect([on('2026-09-30T23:59:59Z'), on('2026-10-31T23:59:59Z'), on('2026-11-01T00:00:00Z')]).toEqual([
    undefined,
    0.001,
    0.002,
  ])
  expect(on('2026-11-01T00:00:00Z', 'acme')).toBe(0.007)
  expect(usdOf({ model: 'own', costAmount: 5, costCurrency: 'USD', costSource: 'reported' }, price)).toBe(5)
})

test("wld's input is not charged twice where it includes the cache", () => {
  const row = { v: 2, provider: 'openai', model: 'gpt-5.4', cacheReadTokens: 800 }
  expect(['includes_cache', 'excludes_cache'].map((inputCacheBasis) => usdOf({ ...row, inputCacheBasis }))).toEqual([
    0.0007, 0.0027,
  ])
})

test('the command for a model can be pasted into a shell', () => {
  expect(priceCommand('acme/opus[1m]')).toContain("set 'acme/opus[1m]' --input")
})
