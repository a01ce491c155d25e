import type { ProjectRow } from '../../db/usage/projects.ts'
import { sumByDevice } from '../../db/usage/report.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import { wholeTeam } from '../team/readers.ts'
import { periodOf } from '../usage/period.ts'
import { readSelected } from '../usage/selection.ts'
import { spendOf } from '../usage/summary.ts'
import type { NoticeStore } from './calendar.ts'

export type ProjectSpend = ProjectRow & { usd: number }

/**
 * Gives the report's Spend, which leaves out subscriptions, without the cost of a whole report: it is asked for every
 * minute. It refuses with `unavailable` if usage is being added up again and that takes long.
 */
export function spendOfProjects(store: NoticeStore, start: string, end: string): Promise<ProjectSpend[]> {
  const { timeZone } = store.policy()
  const query = { start, end, wait: '20', ...(timeZone && { tz: timeZone }) }
  return readSelected(store, wholeTeam, query, periodOf(query, store.now()), async (tx, { matching, selection }) => {
    const sums = groupBy(await sumByDevice(tx, selection), ({ generation }) => generation)
    return matching.map((project) => ({ ...project, usd: spendOf(sums.get(project.generation) ?? []).spend.usd }))
  })
}

export function totalUsd(projects: ProjectSpend[]): number {
  // Rounding to a millionth of a dollar keeps a sum of fractions from falling just short of a threshold.
  return Math.round(projects.reduce((sum, { usd }) => sum + usd, 0) * 1e6) / 1e6
}
