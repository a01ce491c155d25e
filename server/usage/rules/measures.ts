import type { StoredRow } from '../../../db/usage/rows.ts'

export const tokenFields = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const
export const costs = ['reportedCostUsd', 'estimatedCostUsd'] as const
export const usageMeasures = [...tokenFields, 'tokens', ...costs] as const

export type UsageMeasure = (typeof usageMeasures)[number]

/** What one row is known to add to a measure, and whether that is all. */
export interface Observed {
  value: number
  isWhole: boolean
}

export function measureUsage(row: StoredRow): Record<UsageMeasure, Observed> {
  const isMeasured = row.measurementAvailability !== 'partial' && row.measurementAvailability !== 'unavailable'
  const tokensIn = (count: number | null | undefined): Observed => ({
    value: count ?? 0,
    isWhole: isMeasured && typeof count === 'number',
  })
  const [input, output] = [tokensIn(row.inputTokens), tokensIn(row.outputTokens)]
  const [cacheRead, cacheWrite] = [tokensIn(row.cacheReadTokens), tokensIn(row.cacheWriteTokens)]
  const isCacheApart = row.inputCacheBasis === 'excludes_cache'
  const isBasisKnown = isCacheApart || row.inputCacheBasis === 'includes_cache'
  return {
    inputTokens: input,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
    // Reasoning tokens are part of the output.
    tokens: {
      value: input.value + output.value + (isCacheApart ? cacheRead.value + cacheWrite.value : 0),
      isWhole: isBasisKnown && input.isWhole && output.isWhole && cacheRead.isWhole && cacheWrite.isWhole,
    },
    reportedCostUsd: costFrom('reported', row),
    estimatedCostUsd: costFrom('calculated', row),
  }
}

function costFrom(source: 'reported' | 'calculated', row: StoredRow): Observed {
  const { costAmount, costSource, costAvailability } = row
  const hasSource = costSource === 'reported' || costSource === 'calculated'
  if (typeof costAmount !== 'number' || row.costCurrency !== 'USD' || !hasSource) return { value: 0, isWhole: false }
  // The other measure has this row's cost, so this one misses nothing.
  if (costSource !== source) return { value: 0, isWhole: true }
  const isWhole = costAvailability ? costAvailability === 'complete' : row.measurementAvailability !== 'partial'
  return { value: costAmount, isWhole }
}
