// What needs an owner. Each thing is told once a week for as long as it lasts.
import { listJobFailures } from '../../db/jobs/failures.ts'
import { listDevices } from '../../db/team/devices.ts'
import { counted } from '../../protocol/counted.ts'
import { describeConcern } from '../../protocol/exporters/advice.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Context } from '../context.ts'
import { listStatuses } from '../destinations/status.ts'
import { mondayOf, todayOf } from './calendar.ts'
import type { DueNotice } from './notice.ts'

// A shorter silence is usually a holiday or a weekend, after which the laptop catches up by itself.
const silenceMs = 7 * dayMs
const laptopsNamed = 10

export async function ownersAttention(context: Context, consoleUrl: string): Promise<DueNotice[]> {
  const found = await Promise.all([
    ofDestinations(context, consoleUrl),
    ofLaptops(context, consoleUrl),
    ofJobs(context),
  ])
  const week = mondayOf(todayOf(context))
  return found.flat().map((notice) => ({ ...notice, key: `${notice.key} ${week}` }))
}

async function ofDestinations(context: Context, consoleUrl: string): Promise<DueNotice[]> {
  return (await listStatuses(context, 0)).flatMap((destination) => {
    const { id, name, condition, problem, concerns, hints } = destination
    const notice = (kind: string, cause: string, what: string): DueNotice => ({
      key: `destination ${id} ${cause}`,
      word: () => ({
        type: `destination.${kind}`,
        text: `The destination ${name} ${what.trim()}\n${consoleUrl}?view=destinations`,
        data: { destination: name, cause },
      }),
    })
    const notices = concerns.map((it) =>
      notice(it.kind, it.kind, `needs an owner. ${describeConcern(it, destination)}`),
    )
    if (condition === 'paused' && problem)
      notices.push(notice('paused', problem, `is paused. ${explainCode(problem, hints.codes)}`))
    return notices
  })
}

async function ofLaptops({ sql, now }: Context, consoleUrl: string): Promise<DueNotice[]> {
  const silent = (await listDevices(sql)).filter(
    ({ revokedAt, journals, lastSeenAt }) => !revokedAt && journals.length > 0 && +now() - +lastSeenAt > silenceMs,
  )
  if (silent.length === 0) return []
  const word = (withNames: boolean) => {
    // A laptop's name often holds its person's, so it counts as one.
    const names = withNames ? silent.slice(0, laptopsNamed).map(({ name, person }) => `${name} (${person.name})`) : []
    const which = names.length > 0 ? `: ${names.join(', ')}${silent.length > names.length ? ' and more' : ''}` : ''
    const text = `The report lacks usage from ${counted(silent.length, 'laptop')}, silent for over a week${which}.`
    return {
      type: 'laptops.silent',
      text: `${text}\n${consoleUrl}?view=settings`,
      data: { count: silent.length, names },
    }
  }
  return [{ key: 'silent laptops', word }]
}

async function ofJobs({ sql }: Context): Promise<DueNotice[]> {
  return (await listJobFailures(sql)).map(({ name, firstFailedAt }) => ({
    key: `job ${name} ${firstFailedAt.toISOString()}`,
    // The cause can hold paths and values, so it stays on the server.
    word: () => ({
      type: 'job.failed',
      text: `Planhouse could not ${name}. It keeps trying. "planhouse doctor" on the server shows the cause.`,
      data: { job: name, firstFailedAt },
    }),
  }))
}
