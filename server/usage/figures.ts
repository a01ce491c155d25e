import type { Measure } from '../../protocol/usage/report.ts'

/** What is summed by quarter-hour. Stored sums refer to a figure by its place here, so add new ones at the end. */
const figures = [
  ...(['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'tokens', 'latencyMs'] as const),
  ...(['reportedMicroUsd', 'reportedPicoUsd', 'estimatedMicroUsd', 'estimatedPicoUsd'] as const),
  ...(['inputExcluded', 'outputExcluded', 'cacheReadExcluded', 'cacheWriteExcluded', 'tokensExcluded'] as const),
  ...(['latencyExcluded', 'reportedExcluded', 'estimatedExcluded', 'observations', 'starts'] as const),
  ...(['activity', 'activeDaysExclusions', 'publishedChanges', 'publishedChangesExclusions'] as const),
  ...(['legacyRecords', 'overlappingUsage', 'alternativeRowsSummed', 'alternativeTokensSummed'] as const),
  ...(['gapIncomplete', 'gapLegacy', 'gapUnavailable'] as const),
] as const

export type Figure = (typeof figures)[number]

/** Fixed by the stored sums, with room for more figures. */
export const figureSlots = 64

export const slotOf = Object.fromEntries(figures.map((figure, slot) => [figure, slot])) as Record<Figure, number>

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

/** A sum for each figure. */
export class Sums {
  readonly #values: number[] = figures.map(() => 0)

  addToSlot(slot: number, amount: number): void {
    this.#values[slot] = (this.#values[slot] ?? 0) + amount
  }

  addAll(other: Sums): void {
    other.#values.forEach((amount, slot) => void this.addToSlot(slot, amount))
  }

  get(figure: Figure): number {
    return this.#values[slotOf[figure]] ?? 0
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

/** The entry at `key`, made on first use. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key)
  if (value === undefined) {
    value = make()
    map.set(key, value)
  }
  return value
}
