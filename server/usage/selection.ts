// What every reading of usage begins with: whose Projects the reader may see, and which of them the filters choose.
import pLimit from 'p-limit'
import type { Queryable, Transaction } from '../../db/connection.ts'
import { listPeople } from '../../db/team/people.ts'
import { findOutdatedProjects } from '../../db/usage/projects.ts'
import { findReportedProjects, type ReportedProject } from '../../db/usage/report.ts'
import { readSnapshot, type UsageSelection } from '../../db/usage/selection.ts'
import { listSubscriptions } from '../../db/usage/subscriptions.ts'
import { counted } from '../../protocol/counted.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ReportQuery } from '../../protocol/usage/report.ts'
import { isBySubscription } from '../../protocol/usage/subscriptions.ts'
import type { Store } from '../context.ts'
import { unavailable } from '../http/replies.ts'
import { type ReportReader, visibleTo } from '../team/readers.ts'
import { isUnreadable } from './gaps.ts'
import type { Period } from './period.ts'
import { updateSums } from './rebuild.ts'
import { sumsVersion } from './rules/version.ts'
import { selectProjects } from './select-projects.ts'

export type SelectedProject = ReportedProject & { isSubscription: boolean }

export type Selected = Awaited<ReturnType<typeof select>>

// Further readings wait for their turn. That bounds memory, and leaves database connections to Plans.
const inTurn = pLimit(2)

/** If the sums of a selected Project are being rebuilt, it reads afterwards, or refuses after the query's `wait`. */
export async function readSelected<T>(
  { sql }: Store,
  reader: ReportReader,
  query: ReportQuery,
  period: Pick<Period, 'from' | 'until'>,
  read: (tx: Transaction, selected: Selected) => Promise<T>,
): Promise<T> {
  // PostgreSQL takes no such character, and no name or id has one.
  if (Object.values(query).join().includes('\0')) throw new Refusal('bad_request', 'A filter holds a NUL character.')
  const outdated = await findOutdatedProjects(sql, sumsVersion)
  if (outdated.length > 0) {
    const ids = new Set((await select(sql, reader, query, period)).matching.map(({ id }) => id))
    const awaited = outdated.filter(({ id }) => ids.has(id))
    const waitMs = Number(query.wait) > 0 ? Math.min(Number(query.wait), 3600) * 1000 : Number.POSITIVE_INFINITY
    const left = await updateSums(sql, awaited, { until: Date.now() + waitMs })
    if (left > 0) throw unavailable(`Usage is being added up again, with ${counted(left, 'project')} to go.`)
  }
  return inTurn(() => readSnapshot(sql, async (tx) => read(tx, await select(tx, reader, query, period))))
}

async function select(
  sql: Queryable,
  reader: ReportReader,
  query: ReportQuery,
  period: Pick<Period, 'from' | 'until'>,
) {
  const [all, team, subscriptions] = await Promise.all([
    findReportedProjects(sql),
    listPeople(sql),
    listSubscriptions(sql),
  ])
  const people = visibleTo(reader, team, ({ id }) => id)
  const visible = visibleTo(reader, all, ({ personId }) => personId)
  const matching = selectProjects(visible, people, query)
  // A Project that was cleared, and has sent nothing since, is left out.
  const projects: SelectedProject[] = matching
    .filter((project) => project.recordedThrough || project.damagedLines > 0 || isUnreadable(project))
    .map((project) => ({ ...project, isSubscription: isBySubscription(subscriptions, project) }))
  const selection: UsageSelection = {
    generations: projects.map(({ generation }) => generation),
    subscribed: projects.filter(({ isSubscription }) => isSubscription).map(({ generation }) => generation),
    from: new Date(period.from),
    until: new Date(period.until),
    model: query.model?.trim(),
  }
  return { matching, projects, people, selection }
}
