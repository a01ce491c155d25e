import type { ProjectRow } from '../../db/usage/projects.ts'
import { findReportedProjects } from '../../db/usage/report.ts'
import { wholeTeam } from '../team/readers.ts'
import { buildReport } from '../usage/report.ts'
import type { NoticeStore } from './calendar.ts'

export type ProjectSpend = Pick<ProjectRow, 'id' | 'name' | 'formerNames' | 'personId' | 'source'> & { usd: number }

export async function spendOfProjects(store: NoticeStore, start: string, end: string): Promise<ProjectSpend[]> {
  const { timeZone } = store.policy()
  const { report } = await buildReport(store, wholeTeam, {
    start,
    end,
    ...(timeZone && { tz: timeZone }),
    omit: 'projectDetails',
  })
  const projects = await findReportedProjects(store.sql)
  return projects.map((project) => ({ ...project, usd: report.projects[project.id]?.spend.usd ?? 0 }))
}

export function totalUsd(projects: ProjectSpend[]): number {
  // Rounding to a millionth of a dollar keeps a sum of fractions from falling just short of a threshold.
  return Math.round(projects.reduce((sum, { usd }) => sum + usd, 0) * 1e6) / 1e6
}
