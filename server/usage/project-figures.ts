import type { Transaction } from '../../db/connection.ts'
import { countSpans, findBoundaries, type ReportedProject, readDays } from '../../db/usage/report.ts'
import type { Boundary } from '../../db/usage/sums.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { CellReader, quarterMs, quartersPerDay } from './day-sums.ts'
import { addAt, dailySlots, entryOf, Sums, sumOf } from './figures.ts'
import type { Period } from './period.ts'
import { type Gaps, gapsByDay } from './rules/gaps.ts'
import { parseSubject, type Subject } from './subjects.ts'
import type { SpanFigure } from './tally.ts'

/** A Project's stored sums, added up over a period. */
export interface ProjectFigures {
  project: ReportedProject
  /** Only those with something in the period. */
  subjects: { subject: Subject; sums: Sums }[]
  total: Sums
  unfinished: Sums
  days: Sums
  gaps: Gaps[]
  spans: Partial<Record<SpanFigure, number>>
}

/** Each model's sums by day, over all the Projects. */
export type DailyModels = Map<string, Sums>

export async function readFigures(
  tx: Transaction,
  projects: ReportedProject[],
  period: Period,
): Promise<{ figures: ProjectFigures[]; dailyModels: DailyModels }> {
  const dailyModels: DailyModels = new Map()
  const dayOfQuarter = daysByQuarter(period)
  const adders = new Map(projects.map((project) => [project.ledger, new Adder(project, period, dailyModels)]))
  const ledgers = [...adders.keys()]
  const utcDays = { first: Math.floor(period.from / dayMs), last: Math.floor((period.until - 1) / dayMs) }
  const quarters = { start: period.from / quarterMs, end: period.until / quarterMs }
  const [, spans, boundaries] = await Promise.all([
    readDays(tx, ledgers, utcDays, ({ ledger, days, lengths, sums }) => {
      let end = 0
      for (const [index, day] of days.entries()) {
        const start = end
        end += lengths[index] ?? 0
        adders
          .get(ledger)
          ?.addDay(new CellReader(sums, start, end), dayOfQuarter, day * quartersPerDay - quarters.start)
      }
    }),
    countSpans(tx, ledgers, quarters),
    findBoundaries(tx, ledgers, new Date(period.until)),
  ])
  for (const { ledger, figure, count } of spans) adders.get(ledger)?.spans.set(figure, count)
  for (const boundary of boundaries) adders.get(boundary.ledger)?.boundaries.push(boundary)
  return { figures: [...adders.values()].map((adder) => adder.figures()), dailyModels }
}

/** For each quarter-hour of the period, the index of its day. */
function daysByQuarter({ days, from, until }: Period): Uint16Array {
  const indexes = new Uint16Array((until - from) / quarterMs)
  for (const [index, { start, end }] of days.entries()) {
    indexes.fill(index, (start - from) / quarterMs, (end - from) / quarterMs)
  }
  return indexes
}

/** Where a subject's amounts go. */
interface Account {
  subject: Subject
  sums: Sums
  days: Sums | undefined
  modelDays: Sums | undefined
}

class Adder {
  readonly spans = new Map<string, number>()
  readonly boundaries: Boundary[] = []
  readonly #project: ReportedProject
  readonly #period: Period
  readonly #days: Sums
  readonly #dailyModels: DailyModels
  /** By place in the Project's list. */
  readonly #accounts: (Account | undefined)[]

  constructor(project: ReportedProject, period: Period, dailyModels: DailyModels) {
    this.#project = project
    this.#period = period
    this.#days = new Sums(period.days.length)
    this.#dailyModels = dailyModels
    this.#accounts = project.subjects.map(() => undefined)
  }

  /** `midnight` is the UTC day's first place in `dayOfQuarter`. It can be before the period. */
  addDay(cell: CellReader, dayOfQuarter: Uint16Array, midnight: number): void {
    while (cell.nextCell()) {
      const quarter = midnight + cell.quarter
      if (quarter < 0 || quarter >= dayOfQuarter.length) {
        while (cell.nextAmount());
        continue
      }
      const { sums, days, modelDays } = this.#accounts[cell.subject] ?? this.#open(cell.subject)
      const dayStart = (dayOfQuarter[quarter] as number) * dailySlots
      while (cell.nextAmount()) {
        const { slot, amount } = cell
        addAt(sums.values, slot, amount)
        if (slot >= dailySlots) continue
        if (days) addAt(days.values, dayStart + slot, amount)
        if (modelDays) addAt(modelDays.values, dayStart + slot, amount)
      }
    }
  }

  #open(place: number): Account {
    const subject = parseSubject(this.#project.subjects[place] ?? '')
    const newDays = (): Sums => new Sums(this.#period.days.length)
    this.#accounts[place] = {
      subject,
      sums: new Sums(),
      days: subject.kind === 'unfinished' ? undefined : this.#days,
      modelDays: subject.kind === 'spender' ? entryOf(this.#dailyModels, subject.model, newDays) : undefined,
    }
    return this.#accounts[place]
  }

  figures(): ProjectFigures {
    const subjects = this.#accounts.filter((entry) => entry !== undefined)
    const sumsIf = (isUnfinished: boolean): Sums[] =>
      subjects.filter(({ subject }) => (subject.kind === 'unfinished') === isUnfinished).map(({ sums }) => sums)
    return {
      project: this.#project,
      subjects,
      total: sumOf(sumsIf(false)),
      unfinished: sumOf(sumsIf(true)),
      days: this.#days,
      gaps: gapsByDay(this.#project, this.#period.days, this.#days, this.boundaries),
      spans: Object.fromEntries(this.spans),
    }
  }
}
