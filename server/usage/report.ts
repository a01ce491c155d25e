import { setImmediate as letOthersRun } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Queryable, Transaction } from '../../db/connection.ts'
import type { Dated } from '../../db/rows.ts'
import { listDevices } from '../../db/team/devices.ts'
import { listPeople, type PersonRow } from '../../db/team/people.ts'
import { findOutdatedProjects } from '../../db/usage/projects.ts'
import * as db from '../../db/usage/report.ts'
import { counted } from '../../protocol/counted.ts'
import type { Device } from '../../protocol/team/console.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import type { Day, GapReason, Report, ReportedPerson, ReportQuery, Spend } from '../../protocol/usage/report.ts'
import { statusIntervalMs } from '../../protocol/usage/uploads.ts'
import type { Store } from '../context.ts'
import { unavailable } from '../http/replies.ts'
import { isCalled } from '../team/names.ts'
import { type Reader, visibleTo } from '../team/readers.ts'
import { collectionGaps, expectedJournals, gapBits, isUnreadable } from './gaps.ts'
import { type Period, periodOf } from './period.ts'
import { updateSums } from './rebuild.ts'
import { sumsVersion } from './rules/version.ts'
import { selectProjects } from './select-projects.ts'
import { dayOf, everyDayOf, type PeriodSums, recordBy, spendOf, summarize } from './summary.ts'

/** Ten years of a large team have millions of Project days, so each is made only when it is written out. */
export interface BuiltReport {
  /** Each Project's `daily` is empty. */
  report: Report
  /** By the Project's id, a function that gives its day of that index. It is empty if the query omits those days. */
  projectDays: Map<string, (index: number) => Day>
}

// Further reports wait for their turn. That bounds memory, and leaves database connections to Plans.
const inTurn = pLimit(2)

/** If the sums of a selected Project are being rebuilt, it answers afterwards, or refuses after `maxWaitMs`. */
export async function buildReport(
  { sql, now }: Store,
  reader: Reader,
  query: ReportQuery,
  maxWaitMs?: number,
): Promise<BuiltReport> {
  const period = periodOf(query, now())
  const outdated = await findOutdatedProjects(sql, sumsVersion)
  if (outdated.length > 0) {
    const { projects, people } = await readVisible(sql, reader)
    const selected = selectProjects(projects, people, query)
    const ids = new Set(selected.map(({ id }) => id))
    const awaited = outdated.filter(({ id }) => ids.has(id))
    const left = await updateSums(sql, awaited, { until: Date.now() + (maxWaitMs ?? Number.POSITIVE_INFINITY) })
    if (left > 0) throw unavailable(`Usage is being added up again, with ${counted(left, 'project')} to go.`)
  }
  return inTurn(async () =>
    assemble(await db.readSnapshot(sql, (tx) => read(tx, reader, query, period)), query, period, now()),
  )
}

async function readVisible(sql: Queryable, reader: Reader) {
  const [projects, people, devices] = await Promise.all([
    db.findReportedProjects(sql),
    listPeople(sql),
    listDevices(sql),
  ])
  return {
    projects: visibleTo(reader, projects, ({ personId }) => personId),
    people: visibleTo(reader, people, ({ id }) => id),
    devices: visibleTo(reader, devices, ({ person }) => person.id),
  }
}

async function read(tx: Transaction, reader: Reader, query: ReportQuery, period: Period) {
  const { projects: all, people, devices } = await readVisible(tx, reader)
  // A Project that was cleared, and has sent nothing since, is left out.
  const projects = selectProjects(all, people, query).filter(
    (project) => project.recordedThrough || project.damagedLines > 0 || isUnreadable(project),
  )
  const selection: db.Selection = {
    ledgers: projects.map(({ ledger }) => ledger),
    midnights: period.days.map(({ start }) => new Date(start)),
    from: new Date(period.from),
    until: new Date(period.until),
    hasProjectDetails: query.omit !== 'projectDetails',
  }
  const hasProjectDays = query.omit !== 'projectDays' && selection.hasProjectDetails
  const [byDevice, byModel, counts, markedDays, boundaries, modelDays, ledgerDays] = await Promise.all([
    db.sumByDevice(tx, selection),
    db.sumByModel(tx, selection),
    db.countFigures(tx, selection),
    db.findMarkedDays(tx, selection),
    db.findBoundaries(tx, selection),
    db.sumByDay(tx, selection, 'model'),
    hasProjectDays ? db.sumByDay(tx, selection, 'ledger') : undefined,
  ])
  return { projects, people, devices, byDevice, byModel, counts, markedDays, boundaries, modelDays, ledgerDays }
}

type Stored = Awaited<ReturnType<typeof read>>

async function assemble(stored: Stored, query: ReportQuery, period: Period, now: Date): Promise<BuiltReport> {
  const { days } = period
  const personOf = personFinder(stored.people)
  const [byDevice, byModel, counts] = [byLedger(stored.byDevice), byLedger(stored.byModel), byLedger(stored.counts)]
  const [markedDays, boundaries] = [byLedger(stored.markedDays), byLedger(stored.boundaries)]
  const ledgerDays = stored.ledgerDays && groupBy(stored.ledgerDays, ({ key }) => key)

  const total: PeriodSums = { ...stored, gaps: new Uint8Array(days.length), active: new Uint8Array(days.length) }
  // Without any Project, no day is known to be idle.
  if (stored.projects.length === 0) total.gaps.fill(gapBits.not_yet_collected)
  const projects: Report['projects'] = {}
  const projectDays: BuiltReport['projectDays'] = new Map()
  for (const project of stored.projects) {
    const { id, ledger, name, personId } = project
    const own: PeriodSums = {
      projects: [project],
      byDevice: byDevice(ledger),
      byModel: byModel(ledger),
      counts: counts(ledger),
      gaps: collectionGaps(project, boundaries(ledger), days),
      active: new Uint8Array(days.length),
    }
    for (const { mark, days } of markedDays(ledger)) {
      for (const day of days) {
        if (mark === 'active') own.active[day] = total.active[day] = 1
        else own.gaps[day] = (own.gaps[day] ?? 0) | gapBits[mark as GapReason]
      }
    }
    total.gaps = total.gaps.map((gaps, day) => gaps | (own.gaps[day] ?? 0))
    projects[id] = { name, person: personOf(personId), ...summarize(own) }
    if (ledgerDays) {
      const used = ledgerDays.get(ledger)
      const sums = used && everyDayOf(used, days.length)
      projectDays.set(id, (index) => dayOf(days[index]?.date ?? '', index, own, sums))
    }
    await letOthersRun()
  }

  const spendOfProjects = (some: db.ReportedProject[]): Spend =>
    spendOf(
      some.flatMap(({ ledger }) => byDevice(ledger)),
      some.flatMap(({ ledger }) => counts(ledger)),
    )
  const observed = stored.byDevice.filter(({ observations }) => observations > 0)
  const deviceSums = groupBy(observed, ({ deviceId }) => deviceId)
  const totalDays = everyDayOf(stored.modelDays, days.length)
  const firstRows = stored.projects.flatMap(({ recordedFrom }) => recordedFrom?.toISOString() ?? [])
  const report: Report = {
    timeZone: period.timeZone,
    period: { start: period.start, end: period.end },
    recordedFrom: firstRows.sort()[0] ?? null,
    total: { ...summarize(total), daily: days.map(({ date }, index) => dayOf(date, index, total, totalDays)) },
    projects,
    repositories: [...groupBy(stored.projects, ({ name }) => name.toLowerCase()).values()]
      .map((same) => ({ name: same[0]?.name ?? '', projectIds: same.map(({ id }) => id), ...spendOfProjects(same) }))
      .sort(mostTokensFirst),
    people: [...groupBy(stored.projects, ({ personId }) => personId)]
      .map(([personId, own]) => ({ ...personOf(personId), ...spendOfProjects(own) }))
      .sort(mostTokensFirst),
    devices: stored.devices
      .flatMap(({ id, name, person }) => {
        const sums = deviceSums.get(id)
        return sums ? { id, name, person: personOf(person.id), ...spendOf(sums) } : []
      })
      .sort(mostTokensFirst),
    dailyModels: recordBy(
      stored.modelDays,
      ({ key }) => key,
      (sums) => everyDayOf(sums, days.length),
    ),
    silentLaptops: silentLaptops(stored, period, now),
    unselectedProjects: query.project?.length ? 0 : countUnselected(stored.devices, query.person),
  }
  return { report, projectDays }
}

const mostTokensFirst = (a: Spend, b: Spend): number => b.tokens.value - a.tokens.value

function byLedger<Item extends { ledger: number | null }>(items: Item[]): (ledger: number) => Item[] {
  const groups = groupBy(items, ({ ledger }) => ledger)
  return (ledger) => groups.get(ledger) ?? []
}

function personFinder(people: PersonRow[]): (id: string) => ReportedPerson {
  const byId = new Map(
    people.map(({ id, name, removedAt }) => [id, { id, name, ...(removedAt && { isRemoved: true }) }]),
  )
  return (id) => byId.get(id) as ReportedPerson
}

/** A laptop that follows its journals reports every minute. It is named once it has missed several reports. */
function silentLaptops({ projects, devices }: Stored, { until }: Period, now: Date): Report['silentLaptops'] {
  const dueAt = Math.min(until, now.getTime() - 5 * statusIntervalMs)
  const overdue = projects
    .filter(({ recordedFrom }) => recordedFrom && recordedFrom.getTime() < until)
    .flatMap(expectedJournals)
    .filter(({ readToEndAt }) => Number(readToEndAt) < dueAt)
    .sort((a, b) => Number(a.readToEndAt) - Number(b.readToEndAt))
  const devicesById = new Map(devices.map((device) => [device.id, device]))
  return [...groupBy(overdue, ({ deviceId }) => deviceId)].map(([id, [oldest]]) => {
    const { name, person } = devicesById.get(id) as Dated<Device>
    return { id, name, person, readToEndAt: oldest?.readToEndAt?.toISOString() ?? null }
  })
}

function countUnselected(devices: Dated<Device>[], person: string | undefined): number {
  return devices
    .filter((device) => !device.revokedAt && (person === undefined || isCalled(device.person, person)))
    .reduce((sum, device) => sum + (device.unselectedProjects ?? 0), 0)
}
