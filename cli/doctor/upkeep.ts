// What goes wrong slowly: room, backups, exports and laptops that have fallen silent.
import ms from 'ms'
import { lastTimeOf } from '../../db/audit/entries.ts'
import { listJobFailures } from '../../db/jobs/failures.ts'
import { storedBytes } from '../../db/plans/storage.ts'
import { listDevices } from '../../db/team/devices.ts'
import { outbox } from '../../exporters/outbox/outbox.ts'
import { counted } from '../../protocol/counted.ts'
import { describeConcern, pauseAdvice } from '../../protocol/exporters/advice.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import type { Destination } from '../../protocol/exporters/console.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Store } from '../../server/context.ts'
import { listStatuses } from '../../server/destinations/status.ts'
import { describeChannels } from '../../server/notices/channels.ts'
import { concernCommands, destinationCommand, pauseCommand } from '../exporters/next-command.ts'
import { type CheckFinding, type Findings, failure, ok, together, warning } from './findings.ts'

const weekMs = 7 * dayMs
const longestWaitMs = 3_600_000
const devicesNamed = 10

const duration = (millis: number): string => ms(Math.max(millis, 1000), { long: true })

export async function checkUpkeep(store: Store, maxTotalBytes: number): Promise<Findings> {
  return {
    planStorage: judgeStorage(await storedBytes(store.sql), maxTotalBytes),
    backup: await checkBackup(store),
    jobs: await checkJobs(store),
    exporters: await checkExporters(store),
    devices: await checkDevices(store),
  }
}

function judgeStorage(bytes: number, limit: number): CheckFinding {
  const message = `Plans take ${formatBytes(bytes)} of ${formatBytes(limit)}.`
  const fix = 'Delete old spaces in the console, or raise PLANHOUSE_MAX_TOTAL_BYTES.'
  return bytes >= 0.99 * limit ? failure(message, fix) : bytes >= 0.9 * limit ? warning(message, fix) : ok(message)
}

async function checkBackup({ sql, now }: Store): Promise<CheckFinding> {
  const fix = 'Run "planhouse backup FILE" every day, or set PLANHOUSE_BACKUP_FOLDER. Keep a copy on another machine.'
  const at = await lastTimeOf(sql, 'backed_up')
  if (!at) return warning('"planhouse backup" has never run.', fix)
  const message = `The last was taken ${duration(+now() - +at)} ago.`
  return +now() - +at > weekMs ? warning(message, fix) : ok(message)
}

async function checkJobs(store: Store): Promise<CheckFinding> {
  const jobs = (await listJobFailures(store.sql)).map(({ name, cause }) =>
    failure(`Could not ${name}: ${cause}`, 'The server tries again within the hour.'),
  )
  const channels = (await describeChannels(store))
    .filter(({ problem }) => problem)
    .map(({ name, problem }) => warning(`A notice did not reach ${name}. ${problem}`, 'Run "planhouse channels test".'))
  return together([...jobs, ...channels], ok('No scheduled job or notice is failing.'))
}

async function checkExporters(store: Store): Promise<CheckFinding> {
  const destinations = await listStatuses({ ...store, outbox })
  if (destinations.length === 0) return ok('There is no destination.')
  const problems = destinations.flatMap((it) => [...sendingProblems(it, store.now()), ...concernsOf(it)])
  if (destinations.some((it) => !it.hasSidecar)) {
    problems.unshift(failure('Nothing is being exported.', explainCode('no_sidecar')))
  }
  return together(problems, ok(`Delivering to ${counted(destinations.length, 'destination')}.`))
}

function concernsOf(it: Destination): CheckFinding[] {
  const sentences = it.concerns.map((concern) => describeConcern(concern, it))
  return sentences.length > 0
    ? [warning(`${it.name} needs attention. ${sentences.join(' ')}`, concernCommands(it))]
    : []
}

function sendingProblems(
  { name, condition, problem, pending, oldestPendingAt, hints }: Destination,
  now: Date,
): CheckFinding[] {
  const waitedMs = oldestPendingAt ? +now - Date.parse(oldestPendingAt) : 0
  const waiting = pending > 0 ? `, with ${counted(pending, 'item')} waiting for up to ${duration(waitedMs)}` : ''
  if (problem) {
    const cause = explainCode(problem, hints.codes)
    if (condition === 'paused') {
      return [
        failure(
          `${name} is paused${waiting}. ${cause}`,
          `${pauseAdvice(problem).text} Run: ${pauseCommand(name, problem)}`,
        ),
      ]
    }
    const make = waitedMs > longestWaitMs ? failure : warning
    return [
      make(
        `${name} is failing${waiting}. ${cause}`,
        `It goes on by itself once this passes: ${destinationCommand('test', name)}`,
      ),
    ]
  }
  return waitedMs > longestWaitMs ? [warning(`${name} is behind${waiting}.`, "See the sidecar's log.")] : []
}

async function checkDevices({ sql, now }: Store): Promise<CheckFinding> {
  const devices = (await listDevices(sql)).filter(({ revokedAt }) => !revokedAt)
  const waiting = devices.filter(({ isWaiting }) => isWaiting).length
  if (waiting > 0) {
    return failure(
      `Since a restore, ${counted(waiting, 'laptop')} may send nothing until you confirm the list.`,
      'Revoke any that should be gone, then run "planhouse devices confirm".',
    )
  }
  const stale = devices
    .filter(({ lastSeenAt }) => +now() - +lastSeenAt > weekMs)
    .map(({ name, person, lastSeenAt }) => `${name} (${person.name}, ${duration(+now() - +lastSeenAt)})`)
  if (devices.length === 0) return ok('None is connected.')
  if (stale.length === 0) return ok(`${counted(devices.length, 'laptop')}, none silent for more than a week.`)
  const more = stale.length > devicesNamed ? ` and ${stale.length - devicesNamed} more` : ''
  return warning(
    `Silent for more than a week: ${stale.slice(0, devicesNamed).join(', ')}${more}.`,
    'Run "planhouse collect status" on each, or "planhouse devices revoke" for one that is gone.',
  )
}
