// Decides what in the period before can fairly be compared with the one on screen.
import { counted } from '../../../protocol/counted.ts'
import { calendarOf } from '../../../protocol/usage/dates.ts'
import { groupBy } from '../../../protocol/usage/groups.ts'
import type { ProjectSummary, Report, Share } from '../../../protocol/usage/report.ts'
import { hasUsage, sourceLabel } from '../../../protocol/usage/shown.ts'

export interface Comparison {
  /** Names the usage whose record does not cover the earlier period. What is missing there is unknown, and not 0. */
  leftOut: string[]
  /** Gives the relative change in the rest, or undefined if there is none to state. */
  changeIn(amountOf: (share: Share) => number): number | undefined
}

/** An agent deletes old transcripts on each laptop by itself, so each person's record of it begins on another day. */
const recordOf = ({ source, person }: ProjectSummary): string => (source === 'wld' ? source : `${source} ${person.id}`)

const sharesIn = (projects: ProjectSummary[]): Share[] => projects.flatMap(({ sources }) => Object.values(sources))

export function compare(report: Report, previous: Report): Comparison {
  const dateAt = calendarOf(report.timeZone)
  const [now, before] = [Object.values(report.projects), Object.values(previous.projects)]
  const records = groupBy(before, recordOf)
  const hasBegun = ({ recordedFrom }: ProjectSummary): boolean =>
    recordedFrom !== null && dateAt(new Date(recordedFrom)) <= previous.period.start
  const wasCollected = ({ coverage }: ProjectSummary): boolean => !coverage.gapDays.not_yet_collected
  const known = new Set(
    [...records.values()]
      .filter((it) => it.some(hasBegun) && it.some(wasCollected))
      .flat()
      .map(recordOf),
  )
  const isKnown = (project: ProjectSummary): boolean => known.has(recordOf(project))
  const used = now.concat(before).filter((project) => sharesIn([project]).some(hasUsage))
  return {
    leftOut: [...groupBy(used, ({ source }) => source)].flatMap(([source, projects]) => {
      const unknown = projects.filter((it) => !isKnown(it))
      if (unknown.length === projects.length) return sourceLabel(source)
      const people = [...new Map(unknown.map(({ person }) => [person.id, person.name])).values()]
      if (people.length === 0) return []
      return `${sourceLabel(source)} (${people.length > 1 ? counted(people.length, 'person', 'people') : people[0]})`
    }),
    changeIn(amountOf) {
      const sumIn = (projects: ProjectSummary[]): number =>
        sharesIn(projects.filter(isKnown)).reduce((sum, share) => sum + amountOf(share), 0)
      const [from, to] = [sumIn(before), sumIn(now)]
      return from > 0 && to > 0 ? to / from - 1 : undefined
    },
  }
}

/** Whether the source's record had begun by the end of the report's period. */
export function hasRecordOf(source: string, { projects, period, timeZone }: Report): boolean {
  const dateAt = calendarOf(timeZone)
  return Object.values(projects).some(
    (it) => it.source === source && it.recordedFrom !== null && dateAt(new Date(it.recordedFrom)) < period.end,
  )
}
