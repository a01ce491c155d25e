import type { Measure } from '../../protocol/usage/report.ts'

/** What is summed by quarter-hour. Stored sums refer to a figure by its place here, so add new ones at the end. */
const figures = [
  ...(['tokens', 'reportedMicroUsd', 'reportedPicoUsd', 'estimatedMicroUsd', 'estimatedPicoUsd'] as const),
  ...(['activity', 'gapIncomplete', 'gapLegacy', 'gapUnavailable'] as const),
  ...(['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'latencyMs'] as const),
  ...(['inputExcluded', 'outputExcluded', 'cacheReadExcluded', 'cacheWriteExcluded', 'tokensExcluded'] as const),
  ...(['latencyExcluded', 'reportedExcluded', 'estimatedExcluded', 'observations', 'starts'] as const),
  ...(['activeDaysExclusions', 'publishedChanges', 'publishedChangesExclusions'] as const),
  ...(['legacyRecords', 'overlappingUsage', 'alternativeRowsSummed', 'alternativeTokensSummed'] as const),
] as const

export type Figure = (typeof figures)[number]

export const figureCount = figures.length

export const slotOf = Object.fromEntries(figures.map((figure, slot) => [figure, slot])) as Record<Figure, number>

/** The first so many figures are all that a report needs for each day. */
export const dailySlots = slotOf.gapUnavailable + 1

export const exclusionsOf = {
  inputTokens: 'inputExcluded',
  outputTokens: 'outputExcluded',
  cacheReadTokens: 'cacheReadExcluded',
  cacheWriteTokens: 'cacheWriteExcluded',
  tokens: 'tokensExcluded',
  latencyMs: 'latencyExcluded',
  reportedCostUsd: 'reportedExcluded',
  estimatedCostUsd: 'estimatedExcluded',
} satisfies Record<string, Figure>

export type MeasureName = keyof typeof exclusionsOf

/** A cost is two whole numbers, millionths of a dollar and the rest, so that its sums are exact in any order. */
export const partsOfCost = {
  reportedCostUsd: { micro: 'reportedMicroUsd', pico: 'reportedPicoUsd' },
  estimatedCostUsd: { micro: 'estimatedMicroUsd', pico: 'estimatedPicoUsd' },
} satisfies Record<string, Record<string, Figure>>

export type Cost = keyof typeof partsOfCost

/** A sum for each figure. Or, for each of so many days, a sum for each daily figure. */
export class Sums {
  /** By slot, and day after day. */
  readonly values: Float64Array

  constructor(days?: number) {
    this.values = new Float64Array(days === undefined ? figureCount : days * dailySlots)
  }

  addAll(other: Sums): void {
    const { values } = this
    for (let place = 0; place < values.length; place++) addAt(values, place, other.values[place] as number)
  }

  get(figure: Figure, day = 0): number {
    return this.values[day * dailySlots + slotOf[figure]] as number
  }

  cost(name: Cost, day = 0): number {
    const { micro, pico } = partsOfCost[name]
    return (this.get(micro, day) + this.get(pico, day) / 1e6) / 1e6
  }

  measure(name: MeasureName): Measure {
    const value = name === 'reportedCostUsd' || name === 'estimatedCostUsd' ? this.cost(name) : this.get(name)
    return { value, exclusions: this.get(exclusionsOf[name]) }
  }
}

export function addAt(values: Float64Array, place: number, amount: number): void {
  values[place] = (values[place] as number) + amount
}

export function sumOf(parts: Sums[], days?: number): Sums {
  const sum = new Sums(days)
  for (const part of parts) sum.addAll(part)
  return sum
}

/** The entry at `key`, made on first use. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: (key: Key) => Value): Value {
  let value = map.get(key)
  if (value === undefined) {
    value = make(key)
    map.set(key, value)
  }
  return value
}
