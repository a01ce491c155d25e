// Tokens and cost, as Langfuse must get them to show what Planhouse's report shows.
import type { Observation } from '../protocol/exporters/contract.ts'
import { costInUsd, count } from './otlp/span.ts'

type Fields = Observation['fields']

export interface LangfuseUsage {
  model: string
  /** Disjoint buckets: Langfuse adds them all up, and subtracts nothing. */
  usageDetails: Record<string, number>
  costDetails: { total?: number }
  /** What the above leave out of `usageFields`. It goes as metadata. */
  rest: Fields
}

export const usageFields = new Set([
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'reasoningTokens',
  'costAmount',
])

const largestCost = 999999.999999

export function usageOf(fields: Fields): LangfuseUsage {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens, costAmount } = fields
  const [input, output] = [count(inputTokens), count(outputTokens)]
  const [read, write, reasoning] = [count(cacheReadTokens), count(cacheWriteTokens), count(reasoningTokens)]

  // A part is split off only from a whole that can hold it, so that the total never changes.
  const cache = (read ?? 0) + (write ?? 0)
  const isCacheInside = fields.inputCacheBasis === 'includes_cache' && input !== undefined && cache <= input
  const countsCache = isCacheInside || fields.inputCacheBasis === 'excludes_cache'
  const splitsOutput = reasoning !== undefined && output !== undefined && reasoning <= output
  const usageDetails: LangfuseUsage['usageDetails'] = {}
  const missing: string[] = []
  const addBucket = (name: string, tokens: number | undefined): void => {
    if (tokens === undefined) missing.push(name)
    else usageDetails[name] = tokens
  }
  addBucket('input', isCacheInside ? input - cache : input)
  addBucket('input_cached_tokens', countsCache ? read : undefined)
  addBucket('input_cache_creation', countsCache ? write : undefined)
  addBucket('output', splitsOutput ? output - reasoning : output)
  if (splitsOutput) addBucket('output_reasoning_tokens', reasoning)

  const total = costOf(fields)
  const model = typeof fields.model === 'string' ? fields.model : 'unknown'
  return {
    // For a name that it knows, Langfuse fills in a list price, which then looks like a reported cost.
    model: total === undefined ? `unpriced:${model}` : model,
    usageDetails,
    costDetails: total === undefined ? {} : { total },
    rest: {
      cacheReadTokens: countsCache ? null : (read ?? null),
      cacheWriteTokens: countsCache ? null : (write ?? null),
      reasoningTokens: splitsOutput ? null : (reasoning ?? null),
      costAmount: total === undefined ? (costAmount ?? null) : null,
      missingBuckets: missing.join(',') || null,
    },
  }
}

/** The cost is rounded as Langfuse stores it, so that it reads back equal. */
function costOf(fields: Fields): number | undefined {
  const usd = costInUsd(fields)
  return usd === undefined ? undefined : Math.min(Number(usd.toFixed(12)), largestCost)
}
