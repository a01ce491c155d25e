import type { StoredRow } from '../../db/usage/rows.ts'
import type { PackedDay, Span } from '../../db/usage/sums.ts'
import { addAmount, addPacked, cellOf, type DaySums, pack, quarterMs, quartersPerDay } from './day-sums.ts'
import { type Cost, entryOf, exclusionsOf, type Figure, type MeasureName, partsOfCost, slotOf } from './figures.ts'
import { maxSubjects, unnamed } from './subjects.ts'

export type SpanFigure = 'incompleteOperations' | 'validationAttempts' | 'repairRounds' | 'ongoing' | 'abandoned'

/** A quarter-hour after every period. */
export const never = 2 ** 31 - 1

/** When a row counts: usage belongs to the moment that it ended, however late it was written. */
export function timeOf(row: StoredRow): number {
  return row.completedAt ?? Date.parse(row.endedAt ?? row.ts)
}

const quarterOf = (when: StoredRow | typeof never): number =>
  typeof when === 'number' ? when : Math.floor(timeOf(when) / quarterMs)

/** A change to a Project's stored sums. Every amount is a whole number, so what is taken back leaves no trace. */
export class Tally {
  /** -1 takes back what the same calls added before. */
  sign: 1 | -1 = 1
  readonly #subjects: Map<string, number>
  readonly #days = new Map<number, DaySums>()
  readonly #spans = new Map<string, Span>()
  // A row makes many calls in a row, and finding its cell is the dearest part of each.
  #last: { row: StoredRow; subject: string; sums: DaySums; cell: number } | undefined

  constructor(knownSubjects: string[]) {
    this.#subjects = new Map(knownSubjects.map((subject, place) => [subject, place]))
  }

  add(row: StoredRow, subject: string, figure: Figure, amount = 1): void {
    if (amount === 0) return
    if (row !== this.#last?.row || subject !== this.#last.subject) {
      const quarter = quarterOf(row)
      const sums = entryOf(this.#days, Math.floor(quarter / quartersPerDay), (): DaySums => new Map())
      const place = this.#subjects.get(subject) ?? this.#placeOfNew(subject)
      this.#last = { row, subject, sums, cell: cellOf(place, quarter % quartersPerDay) }
    }
    addAmount(this.#last.sums, this.#last.cell + slotOf[figure], this.sign * amount)
  }

  /** The list never shrinks, so a subject that once found it full is taken back from where it was added. */
  #placeOfNew(subject: string): number {
    const { size } = this.#subjects
    return entryOf(this.#subjects, size < maxSubjects ? subject : unnamed(subject), () => size)
  }

  addCost(row: StoredRow, subject: string, cost: Cost, usd: number): void {
    const pico = Math.round(usd * 1e12)
    this.add(row, subject, partsOfCost[cost].micro, Math.floor(pico / 1e6))
    this.add(row, subject, partsOfCost[cost].pico, pico % 1e6)
  }

  exclude(row: StoredRow, subject: string, measure: MeasureName): void {
    this.add(row, subject, exclusionsOf[measure])
  }

  addSpan(figure: SpanFigure, times: Record<'first' | 'last' | 'superseded', StoredRow | typeof never>): void {
    const [first, last, superseded] = [quarterOf(times.first), quarterOf(times.last), quarterOf(times.superseded)]
    // No period can end between the two.
    if (superseded <= first) return
    const key = `${figure} ${first} ${last} ${superseded}`
    entryOf(this.#spans, key, () => ({ figure, first, last, superseded, count: 0 })).count += this.sign
  }

  /** The known ones, then the new. */
  get subjects(): string[] {
    return [...this.#subjects.keys()]
  }

  get spans(): Span[] {
    return [...this.#spans.values()].filter(({ count }) => count !== 0)
  }

  get days(): number[] {
    return [...this.#days.keys()]
  }

  /** The new sums of `days`, given those of them that are stored. It ends the tally. */
  appliedTo(stored: PackedDay[]): PackedDay[] {
    for (const { day, sums } of stored) addPacked(this.#days.get(day) as DaySums, sums)
    return [...this.#days].map(([day, sums]) => ({ day, sums: pack(sums) }))
  }
}
