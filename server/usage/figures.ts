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

const zeros: number[] = figures.map(() => 0)

/** A sum for each figure, or for the first `slots` of them. */
export class Sums {
  readonly #values: number[]

  constructor(slots: number = figureCount) {
    this.#values = zeros.slice(0, slots)
  }

  addToSlot(slot: number, amount: number): void {
    this.#values[slot] = (this.#values[slot] ?? 0) + amount
  }

  addAll(other: Sums): void {
    for (let slot = 0; slot < this.#values.length; slot++) this.addToSlot(slot, other.#values[slot] ?? 0)
  }

  get(figure: Figure): number {
    return this.inSlot(slotOf[figure])
  }

  inSlot(slot: number): number {
    return this.#values[slot] ?? 0
  }

  cost(name: Cost): number {
    const { micro, pico } = partsOfCost[name]
    return (this.get(micro) + this.get(pico) / 1e6) / 1e6
  }

  measure(name: MeasureName): Measure {
    const value = name === 'reportedCostUsd' || name === 'estimatedCostUsd' ? this.cost(name) : this.get(name)
    return { value, exclusions: this.get(exclusionsOf[name]) }
  }
}

export function sumOf(parts: Sums[], slots?: number): Sums {
  const sum = new Sums(slots)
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
