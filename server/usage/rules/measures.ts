import type { StoredRow } from '../../../db/usage/rows.ts'
import { type Cost, recordedCost } from '../../../protocol/usage/prices.ts'

export const usageMeasures = [
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'tokens',
  'reportedCostUsd',
  'estimatedCostUsd',
] as const

export type UsageMeasure = (typeof usageMeasures)[number]

/** What one row is known to add to a measure, and whether that is all. */
export interface Measurement {
  value: number
  isWhole: boolean
}

export function measureUsage(row: StoredRow): Record<UsageMeasure, Measurement> {
  const isMeasured = row.measurementAvailability !== 'partial' && row.measurementAvailability !== 'unavailable'
  const tokensIn = (count: number | null | undefined): Measurement => ({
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
    estimatedCostUsd: costFrom('estimated', row),
  }
}

function costFrom(kind: Cost['kind'], row: StoredRow): Measurement {
  const cost = recordedCost(row)
  if (!cost) return { value: 0, isWhole: false }
  // The other measure has this row's cost, so this one misses nothing.
  if (cost.kind !== kind) return { value: 0, isWhole: true }
  const { costAvailability } = row
  const isWhole = costAvailability ? costAvailability === 'complete' : row.measurementAvailability !== 'partial'
  return { value: cost.usd, isWhole }
}

/** Adds in steps of 10^-12, as the database stores costs, so that the order of rows changes no digit of a sum. */
export function addUsd(a: number, b: number): number {
  return (Math.round(a * 1e12) + Math.round(b * 1e12)) / 1e12
}
