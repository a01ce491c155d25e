import type { Dated } from '../../db/rows.ts'
import { listDevices } from '../../db/team/devices.ts'
import { listPeople } from '../../db/team/people.ts'
import { findReportedProjects, type ReportedProject } from '../../db/usage/report.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Device } from '../../protocol/team/console.ts'
import type { ModelDays, Named, Report, ReportQuery, Spend } from '../../protocol/usage/report.ts'
import type { Store } from '../context.ts'
import { isCalled } from '../team/names.ts'
import { entryOf, Sums } from './figures.ts'
import { type Period, periodOf } from './period.ts'
import { type ProjectFigures, readFigures } from './project-figures.ts'
import { inKeyOrder, spendBy, spendOf, summarize } from './summary.ts'

export async function buildReport({ sql, now }: Store, query: ReportQuery): Promise<Report> {
  const period = periodOf(query, now())
  // One snapshot, so that an upload or a clear is in every figure or in none.
  const { figures, dailyModels, devices } = await sql.begin('isolation level repeatable read read only', async (tx) => {
    const [projects, people, devices] = await Promise.all([findReportedProjects(tx), listPeople(tx), listDevices(tx)])
    return { ...(await readFigures(tx, select(projects, people, query), period)), devices }
  })
  const byDevice = spendBy(figures, ({ device }) => device)

  return {
    timeZone: period.timeZone,
    period: { start: period.start, end: period.end },
    total: summarize(figures, period),
    projects: Object.fromEntries(
      figures.map((own) => {
        const { id, name, person } = own.project
        return [id, { name, person, ...summarize([own], period), ...(query.omit === 'projectDays' && { daily: [] }) }]
      }),
    ),
    repositories: groupProjects(figures, ({ name }) => name).map(({ projects, spend }) => ({
      name: projects[0].name,
      projectIds: projects.map(({ id }) => id),
      ...spend,
    })),
    people: groupProjects(figures, ({ person }) => person.id).map(({ projects, spend }) => ({
      ...projects[0].person,
      ...spend,
    })),
    devices: devices
      .flatMap(({ id, name, person }) => {
        const spend = byDevice.get(id)
        return spend ? { id, name, person, ...spend } : []
      })
      .sort(mostTokensFirst),
    dailyModels: inKeyOrder([...dailyModels].map(([model, days]) => [model, modelDays(days, period)])),
    unselectedProjects: query.project?.length ? 0 : countUnselected(devices, query.person),
  }
}

function select(projects: ReportedProject[], people: Named[], query: ReportQuery): ReportedProject[] {
  const { project: wanted = [], person } = query
  const unknown = wanted.find((text) => !projects.some((project) => isCalled(project, text)))
  if (unknown !== undefined) {
    throw new Refusal('not_found', `There is no project "${unknown}". "planhouse projects list" shows them.`)
  }
  if (person !== undefined && ![...people, ...projects.map((it) => it.person)].some((it) => isCalled(it, person))) {
    throw new Refusal('not_found', `There is no person "${person}". "planhouse people list" shows them.`)
  }
  return projects.filter(
    (project) =>
      // A Project that was cleared and has sent nothing since would put a gap in each of the team's days.
      (project.recordedThrough || project.damagedLines > 0 || project.isUnavailable) &&
      (wanted.length === 0 || wanted.some((text) => isCalled(project, text))) &&
      (person === undefined || isCalled(project.person, person)),
  )
}

function countUnselected(devices: Dated<Device>[], person: string | undefined): number {
  return devices
    .filter((device) => !device.revokedAt && (person === undefined || isCalled(device.person, person)))
    .reduce((sum, device) => sum + (device.unselectedProjects ?? 0), 0)
}

const mostTokensFirst = (a: Spend, b: Spend): number => b.tokens.value - a.tokens.value

type Some<T> = [T, ...T[]]

function groupProjects(
  figures: ProjectFigures[],
  keyOf: (project: ReportedProject) => string,
): { projects: Some<ReportedProject>; spend: Spend }[] {
  const groups = new Map<string, { projects: ReportedProject[]; sums: Sums }>()
  for (const { project, total } of figures) {
    const group = entryOf(groups, keyOf(project), () => ({ projects: [], sums: new Sums() }))
    group.projects.push(project)
    group.sums.addAll(total)
  }
  return [...groups.values()]
    .map(({ projects, sums }) => ({ projects: projects as Some<ReportedProject>, spend: spendOf(sums) }))
    .sort((a, b) => mostTokensFirst(a.spend, b.spend))
}

function modelDays(sums: Sums, { days }: Period): ModelDays {
  return {
    tokens: days.map((_, day) => sums.get('tokens', day)),
    reportedCostUsd: days.map((_, day) => sums.cost('reportedCostUsd', day)),
    estimatedCostUsd: days.map((_, day) => sums.cost('estimatedCostUsd', day)),
  }
}
