// Decides what in the period before can fairly be compared with the one on screen.
import { calendarOf } from '../../../protocol/usage/dates.ts'
import type { Report, Share } from '../../../protocol/usage/report.ts'
import { hasUsage } from '../../../protocol/usage/shown.ts'

export interface Comparison {
  /** The sources whose record began after the earlier period did. What they used before that is unknown, and not 0. */
  newSources: string[]
  /** Gives the relative change in the other sources, or undefined if there is none to state. */
  changeIn(amountOf: (share: Share) => number): number | undefined
}

export function compare(report: Report, previous: Report): Comparison {
  const dateAt = calendarOf(report.timeZone)
  const used = [report, previous].flatMap(({ total }) => Object.entries(total.sources).filter(([, it]) => hasUsage(it)))
  const sources = [...new Set(used.map(([source]) => source))]
  const isNew = (source: string): boolean =>
    dateAt(new Date(report.sourcesRecordedFrom[source] ?? 0)) > previous.period.start
  // Unless some project was collected all through a period, a comparison with it would mostly show what is missing.
  const wasCollected = Object.values(previous.projects).some(({ coverage }) => !coverage.gapDays.not_yet_collected)
  return {
    newSources: sources.filter(isNew),
    changeIn(amountOf) {
      const sumIn = ({ total }: Report): number =>
        Object.entries(total.sources).reduce((sum, [source, it]) => sum + (isNew(source) ? 0 : amountOf(it)), 0)
      const [from, to] = [sumIn(previous), sumIn(report)]
      return wasCollected && from > 0 && to > 0 ? to / from - 1 : undefined
    },
  }
}
