import type { NoticeMessage } from '../../db/schema/notices.ts'
import { listPeople } from '../../db/team/people.ts'
import { findReportedProjects } from '../../db/usage/report.ts'
import { addDays } from '../../protocol/usage/dates.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import { repositoryKey } from '../../protocol/usage/report.ts'
import { dateAt, mondayOf, type NoticeStore } from './calendar.ts'
import { type DueNotice, usd } from './notice.ts'
import { type ProjectSpend, spendOfProjects, totalUsd } from './spend.ts'

// The digest waits until Monday morning, so that laptops which were closed over the weekend can send their rows.
const delayMs = 10 * 3_600_000
const namesListed = 3

export async function weeklyDigest(store: NoticeStore, consoleUrl: string): Promise<DueNotice[]> {
  const weekEndAt = (time: Date): string => mondayOf(dateAt(store, new Date(+time - delayMs)))
  const end = weekEndAt(store.now())
  if ((await findReportedProjects(store.sql)).length === 0) return []
  return [
    {
      key: `digest ${end}`,
      wasDueAt: (time) => weekEndAt(time) >= end,
      word: (withNames) => wordDigest(store, addDays(end, -7), end, withNames, consoleUrl),
    },
  ]
}

async function wordDigest(
  store: NoticeStore,
  start: string,
  end: string,
  withNames: boolean,
  consoleUrl: string,
): Promise<NoticeMessage> {
  const week = await spendOfProjects(store, start, end)
  const previousStart = addDays(start, -7)
  const before = await spendOfProjects(store, previousStart, start)
  const [spendUsd, knownUsd] = [totalUsd(week), totalUsd(before)]
  // What a source used before its first row is unknown, and not 0.
  const recorded = before.filter(({ recordedFrom }) => recordedFrom && dateAt(store, recordedFrom) <= previousStart)
  const sources = new Set(recorded.map(({ source }) => source))
  const isKnown = sources.size > 0 && [...week, ...before].every((it) => it.usd === 0 || sources.has(it.source))
  const after = isKnown || knownUsd > 0 ? `, after ${isKnown ? '' : 'at least '}${usd(knownUsd)} the week before` : ''
  const names = new Map((await listPeople(store.sql)).map(({ id, name }) => [id, name]))
  const projects = dearest(
    week,
    ({ name }) => repositoryKey(name),
    ({ name }) => name,
  )
  const people = withNames
    ? dearest(
        week,
        ({ personId }) => personId,
        ({ personId }) => names.get(personId) ?? '',
      )
    : []
  const list = (title: string, entries: typeof projects): string[] =>
    entries.length > 0 ? [`${title}: ${entries.map((it) => `${it.name} ${usd(it.spendUsd)}`).join(', ')}`] : []
  const { timeZone } = store.policy()
  const lines = [
    `Spend in the week from ${start} to ${addDays(end, -1)}: ${usd(spendUsd)}${after}.`,
    ...list('Dearest projects', projects),
    ...list('Dearest people', people),
    `${consoleUrl}?${new URLSearchParams({ start, end, ...(timeZone && { tz: timeZone }) })}`,
  ]
  return {
    type: 'digest.weekly',
    text: lines.join('\n'),
    data: { start, end, spendUsd, previousUsd: isKnown ? knownUsd : null, projects, people },
  }
}

type Describe = (project: ProjectSpend) => string

function dearest(projects: ProjectSpend[], keyOf: Describe, nameOf: Describe): { name: string; spendUsd: number }[] {
  return [...groupBy(projects, keyOf).values()]
    .map((group) => ({ name: nameOf(group[0] as ProjectSpend), spendUsd: totalUsd(group) }))
    .filter(({ spendUsd }) => spendUsd > 0)
    .sort((a, b) => b.spendUsd - a.spendUsd)
    .slice(0, namesListed)
}
