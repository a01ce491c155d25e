import { setImmediate as letOthersRun } from 'node:timers/promises'
import type { Transaction } from '../../db/connection.ts'
import type { Dated } from '../../db/rows.ts'
import { listDevices } from '../../db/team/devices.ts'
import type { PersonRow } from '../../db/team/people.ts'
import * as db from '../../db/usage/report.ts'
import type { Device } from '../../protocol/team/console.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import {
  type Day,
  type GapReason,
  type Report,
  type ReportedPerson,
  type ReportQuery,
  repositoryKey,
  type Share,
} from '../../protocol/usage/report.ts'
import { statusIntervalMs } from '../../protocol/usage/uploads.ts'
import type { Store } from '../context.ts'
import { isCalled } from '../team/names.ts'
import { type ReportReader, visibleTo } from '../team/readers.ts'
import { collectionGaps, expectedJournals, gapBits } from './gaps.ts'
import { type Period, periodOf, projectSpend } from './period.ts'
import { readSelected, type Selected } from './selection.ts'
import {
  dayOf,
  type ModelDay,
  modelDaysOf,
  type PeriodSums,
  recordBy,
  shareOf,
  summarize,
  usageByDay,
} from './summary.ts'

/** Ten years of a large team have millions of Project days, so each is made only when it is written out. */
export interface BuiltReport {
  /** Each Project's `daily` is empty. */
  report: Report
  /** By the Project's id, a function that gives its day of that index. It is empty if the query omits those days. */
  projectDays: Map<string, (index: number) => { day: Day; usage: ModelDay[] }>
}

export async function buildReport(store: Store, reader: ReportReader, query: ReportQuery): Promise<BuiltReport> {
  const period = periodOf(query, store.now())
  const stored = await readSelected(store, reader, query, period, (tx, it) => read(tx, reader, query, period, it))
  return assemble(stored, query, period, store.now())
}

/** A query covers at most this many, so that a large team's long report stays within the time limit of each. */
const projectDaysInQuery = 100_000

async function read(tx: Transaction, reader: ReportReader, query: ReportQuery, period: Period, selected: Selected) {
  const { projects, people } = selected
  const selection: db.ReportSelection = {
    ...selected.selection,
    midnights: period.days.map(({ start }) => new Date(start)),
    hasProjectDetails: query.omit !== 'projectDetails',
  }
  const hasProjectDays = query.omit !== 'projectDays' && selection.hasProjectDetails
  const ofTranscripts = projects.filter(({ source }) => source !== 'wld').map(({ generation }) => generation)
  // The queries run one after another, because the time limit of each begins when it is sent.
  const inParts = async <Row>(query: (tx: Transaction, part: db.ReportSelection) => Promise<Row[]>): Promise<Row[]> => {
    const size = Math.ceil(projectDaysInQuery / period.days.length)
    let rows: Row[] = []
    for (let first = 0; first < projects.length; first += size) {
      const generations = selection.generations.slice(first, first + size)
      rows = rows.concat(await query(tx, { ...selection, generations }))
    }
    return rows
  }
  return {
    projects,
    people,
    devices: visibleTo(reader, await listDevices(tx), ({ person }) => person.id),
    byDevice: await inParts(db.sumByDevice),
    byModel: await inParts(db.sumByModel),
    counts: await inParts(db.countFigures),
    runs: ofTranscripts.length > 0 ? await db.countRuns(tx, { ...selection, generations: ofTranscripts }) : [],
    markedDays: await inParts(db.findMarkedDays),
    boundaries: await db.findBoundaries(tx, selection),
    modelDays: await inParts((tx, part) => db.sumByDay(tx, part, false)),
    generationDays: hasProjectDays ? await inParts((tx, part) => db.sumByDay(tx, part, true)) : undefined,
  }
}

type Stored = Awaited<ReturnType<typeof read>>

/** Other requests run after this many. On a busy server each such pause is long, so one for each Project takes minutes. */
const projectsInTurn = 50

async function assemble(stored: Stored, query: ReportQuery, period: Period, now: Date): Promise<BuiltReport> {
  const { days } = period
  const personOf = personFinder(stored.people)
  const [byDevice, byModel, counts] = [
    byGeneration(stored.byDevice),
    byGeneration(stored.byModel),
    byGeneration(stored.counts),
  ]
  const [markedDays, boundaries] = [byGeneration(stored.markedDays), byGeneration(stored.boundaries)]
  const generationDays = stored.generationDays && byGeneration(stored.generationDays)
  const runs = new Map(stored.runs.map(({ generation, runs }) => [generation, runs]))

  const total: PeriodSums = {
    ...stored,
    runs: runs.get(null) ?? 0,
    gaps: new Uint8Array(days.length),
    active: new Uint8Array(days.length),
  }
  // Without any Project, no day is known to be idle.
  if (stored.projects.length === 0) total.gaps.fill(gapBits.not_yet_collected)
  const projects: Report['projects'] = {}
  const projectDays: BuiltReport['projectDays'] = new Map()
  for (const [position, project] of stored.projects.entries()) {
    const { id, generation, name, source, personId } = project
    const own: PeriodSums = {
      projects: [project],
      byDevice: byDevice(generation),
      byModel: byModel(generation),
      counts: counts(generation),
      runs: runs.get(generation) ?? 0,
      gaps: collectionGaps(project, boundaries(generation), days),
      active: new Uint8Array(days.length),
    }
    for (const { mark, days } of markedDays(generation)) {
      for (const day of days) {
        if (mark === 'active') own.active[day] = total.active[day] = 1
        else own.gaps[day] = (own.gaps[day] ?? 0) | gapBits[mark as GapReason]
      }
    }
    total.gaps = total.gaps.map((gaps, day) => gaps | (own.gaps[day] ?? 0))
    const recordedFrom = project.recordedFrom?.toISOString() ?? null
    projects[id] = { name, source, person: personOf(personId), recordedFrom, ...summarize(own) }
    if (generationDays) {
      const usageOn = usageByDay(generationDays(generation), days.length)
      projectDays.set(id, (index) => {
        const usage = usageOn(index)
        return { day: dayOf(days[index]?.date ?? '', index, own, usage), usage }
      })
    }
    if ((position + 1) % projectsInTurn === 0) await letOthersRun()
  }

  const shareOfProjects = (some: db.ReportedProject[]): Share =>
    shareOf(
      some.flatMap(({ generation }) => byDevice(generation)),
      some.flatMap(({ generation }) => counts(generation)),
    )
  const observed = stored.byDevice.filter(({ observations }) => observations > 0)
  const deviceSums = groupBy(observed, ({ deviceId }) => deviceId)
  const daysOf = (sums: db.DaySums[]): Day[] => {
    const usageOn = usageByDay(sums, days.length)
    return days.map(({ date }, index) => dayOf(date, index, total, usageOn(index)))
  }
  const [firstRowAt = ''] = stored.projects.flatMap(({ recordedFrom }) => recordedFrom?.toISOString() ?? []).sort()
  const summary = summarize(total)
  const report: Report = {
    timeZone: period.timeZone,
    period: { start: period.start, end: period.end },
    today: period.today,
    recordedFrom: firstRowAt || null,
    projectedSpendUsd: projectSpend(summary.spend.usd, period, Date.parse(firstRowAt), now.getTime()),
    total: { ...summary, daily: daysOf(stored.modelDays) },
    projects,
    repositories: [...groupBy(stored.projects, ({ name }) => repositoryKey(name)).values()]
      .map((same) => ({ name: same[0]?.name ?? '', projectIds: same.map(({ id }) => id), ...shareOfProjects(same) }))
      .sort(mostTokensFirst),
    people: [...groupBy(stored.projects, ({ personId }) => personId)]
      .map(([personId, own]) => ({ ...personOf(personId), ...shareOfProjects(own) }))
      .sort(mostTokensFirst),
    devices: stored.devices
      .flatMap(({ id, name, person }) => {
        const sums = deviceSums.get(id)
        return sums ? { id, name, person: personOf(person.id), ...shareOf(sums) } : []
      })
      .sort(mostTokensFirst),
    dailyModels: recordBy(
      stored.modelDays,
      ({ model }) => model,
      (sums) => modelDaysOf(daysOf(sums)),
    ),
    silentLaptops: silentLaptops(stored, period, now),
    unselectedProjects: query.project?.length ? 0 : countUnselected(stored.devices, query.person),
  }
  return { report, projectDays }
}

const mostTokensFirst = (a: Share, b: Share): number => b.tokens.value - a.tokens.value

function byGeneration<Item extends { generation: number | null }>(items: Item[]): (generation: number) => Item[] {
  const groups = groupBy(items, ({ generation }) => generation)
  return (generation) => groups.get(generation) ?? []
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
