import type { Transaction } from '../../db/connection.ts'
import { countSpans, findBoundaries, type ReportedProject, readDays } from '../../db/usage/report.ts'
import type { Boundary } from '../../db/usage/sums.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { GapReason } from '../../protocol/usage/report.ts'
import { CellReader, quarterMs, quartersPerDay } from './day-sums.ts'
import { dailySlots, entryOf, Sums, sumOf } from './figures.ts'
import type { LocalDay, Period } from './period.ts'
import { gapsByDay } from './rules/gaps.ts'
import { parseSubject, type Subject } from './subjects.ts'
import type { SpanFigure } from './tally.ts'

/** A Project's stored sums, added up over a period. */
export interface ProjectFigures {
  project: ReportedProject
  /** Only those with something in the period. */
  subjects: { subject: Subject; sums: Sums }[]
  total: Sums
  unfinished: Sums
  days: (LocalDay & { sums: Sums })[]
  gaps: GapReason[][]
  spans: Partial<Record<SpanFigure, number>>
}

/** Each model's sums by day, over all the Projects. A day without any is missing. */
export type DailyModels = Map<string, Sums[]>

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
    readDays(tx, ledgers, utcDays, ({ ledger, day, sums }) => {
      const adder = adders.get(ledger)
      const offset = day * quartersPerDay - quarters.start
      for (const cell = new CellReader(sums); cell.nextCell(); ) {
        const place = offset + cell.quarter
        if (adder && place >= 0 && place < dayOfQuarter.length) adder.add(cell, dayOfQuarter[place] ?? 0)
        else while (cell.nextAmount());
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

class Adder {
  readonly spans = new Map<string, number>()
  readonly boundaries: Boundary[] = []
  readonly #project: ReportedProject
  readonly #days: ProjectFigures['days']
  readonly #dailyModels: DailyModels
  /** By place in the Project's list. */
  readonly #subjects: ({ subject: Subject; sums: Sums; modelDays: Sums[] | undefined } | undefined)[]

  constructor(project: ReportedProject, period: Period, dailyModels: DailyModels) {
    this.#project = project
    this.#days = period.days.map(({ date, start, end }) => ({ date, start, end, sums: new Sums(dailySlots) }))
    this.#dailyModels = dailyModels
    this.#subjects = project.subjects.map(() => undefined)
  }

  add(cell: CellReader, day: number): void {
    const { subject, sums, modelDays } = this.#subjects[cell.subject] ?? this.#open(cell.subject)
    if (modelDays) modelDays[day] ??= new Sums(dailySlots)
    const ofDay = subject.kind === 'unfinished' ? undefined : this.#days[day]?.sums
    const ofModel = modelDays?.[day]
    while (cell.nextAmount()) {
      const { slot, amount } = cell
      sums.addToSlot(slot, amount)
      if (slot >= dailySlots) continue
      ofDay?.addToSlot(slot, amount)
      ofModel?.addToSlot(slot, amount)
    }
  }

  #open(place: number): { subject: Subject; sums: Sums; modelDays: Sums[] | undefined } {
    const subject = parseSubject(this.#project.subjects[place] ?? '')
    const modelDays = subject.kind === 'spender' ? entryOf(this.#dailyModels, subject.model, () => []) : undefined
    this.#subjects[place] = { subject, sums: new Sums(), modelDays }
    return this.#subjects[place]
  }

  figures(): ProjectFigures {
    const subjects = this.#subjects.filter((entry) => entry !== undefined)
    const sumsIf = (isUnfinished: boolean): Sums[] =>
      subjects.filter(({ subject }) => (subject.kind === 'unfinished') === isUnfinished).map(({ sums }) => sums)
    return {
      project: this.#project,
      subjects,
      total: sumOf(sumsIf(false)),
      unfinished: sumOf(sumsIf(true)),
      days: this.#days,
      gaps: gapsByDay(this.#project, this.#days, this.boundaries),
      spans: Object.fromEntries(this.spans),
    }
  }
}
