// What goes wrong slowly: room, backups, exports and laptops that have fallen silent.
import ms from 'ms'
import { lastTimeOf } from '../../db/audit/entries.ts'
import { hasSidecar } from '../../db/exporters/sidecar.ts'
import { storedBytes } from '../../db/plans/storage.ts'
import { listDevices } from '../../db/team/devices.ts'
import { counted } from '../../protocol/counted.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import { restoreAdvice } from '../../protocol/exporters/console.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Store } from '../../server/context.ts'
import { type DestinationHealth, destinationsHealth } from '../../server/destinations/health.ts'
import { type Finding, type Findings, failure, ok, together, warning } from './findings.ts'

const weekMs = 7 * dayMs
const longestWaitMs = 3_600_000
const devicesNamed = 10

const duration = (millis: number): string => ms(Math.max(millis, 1000), { long: true })

export async function checkUpkeep(store: Store, maxTotalBytes: number): Promise<Findings> {
  return {
    planStorage: judgeStorage(await storedBytes(store.sql), maxTotalBytes),
    backup: await checkBackup(store),
    exporters: await checkExporters(store),
    devices: await checkDevices(store),
  }
}

function judgeStorage(bytes: number, limit: number): Finding {
  const message = `Plans take ${formatBytes(bytes)} of ${formatBytes(limit)}.`
  const fix = 'Delete old spaces in the console, or raise PLANHOUSE_MAX_TOTAL_BYTES.'
  return bytes >= 0.99 * limit ? failure(message, fix) : bytes >= 0.9 * limit ? warning(message, fix) : ok(message)
}

async function checkBackup({ sql, now }: Store): Promise<Finding> {
  const fix = 'Run "planhouse backup FILE" every day, and keep the file on another machine.'
  const at = await lastTimeOf(sql, 'backed_up')
  if (!at) return warning('"planhouse backup" has never run.', fix)
  const message = `The last was taken ${duration(+now() - +at)} ago.`
  return +now() - +at > weekMs ? warning(message, fix) : ok(message)
}

async function checkExporters(store: Store): Promise<Finding> {
  const destinations = await destinationsHealth(store)
  if (destinations.length === 0) return ok('There is no destination.')
  const problems = destinations.flatMap(problemsOf)
  if (!(await hasSidecar(store.sql, store.now()))) {
    problems.unshift(failure('Nothing is being exported.', explainCode('no_sidecar')))
  }
  return together(problems, ok(`Delivering to ${counted(destinations.length, 'destination')}.`))
}

function problemsOf({ name, condition, problem, items, waitedMs }: DestinationHealth): Finding[] {
  const waiting = items > 0 ? `, with ${counted(items, 'item')} waiting for up to ${duration(waitedMs)}` : ''
  const cause = problem ? ` ${explainCode(problem)}` : ''
  const command = (verb: string): string => `planhouse destinations ${verb} ${shellWord(name)}`
  if (condition === 'paused') {
    const fix = problem === 'restored' ? `${restoreAdvice} To resume, run` : 'Correct that, then run'
    return [failure(`${name} is paused${waiting}.${cause}`, `${fix}: ${command('resume')}`)]
  }
  if (condition === 'probing') {
    const make = waitedMs > longestWaitMs ? failure : warning
    return [make(`${name} is failing${waiting}.${cause}`, `It goes on by itself once this passes: ${command('test')}`)]
  }
  return waitedMs > longestWaitMs ? [warning(`${name} is behind${waiting}.`, "See the sidecar's log.")] : []
}

async function checkDevices({ sql, now }: Store): Promise<Finding> {
  const devices = (await listDevices(sql)).filter(({ revokedAt }) => !revokedAt)
  const waiting = devices.filter(({ isWaiting }) => isWaiting).length
  if (waiting > 0) {
    return failure(
      `Since a restore, ${counted(waiting, 'device')} may send nothing until you confirm the list.`,
      'Revoke any that should be gone, then run "planhouse devices confirm".',
    )
  }
  const stale = devices
    .filter(({ lastSeenAt }) => +now() - +lastSeenAt > weekMs)
    .map(({ name, person, lastSeenAt }) => `${name} (${person.name}, ${duration(+now() - +lastSeenAt)})`)
  if (devices.length === 0) return ok('None is connected.')
  if (stale.length === 0) return ok(`${counted(devices.length, 'device')}, none silent for more than a week.`)
  const more = stale.length > devicesNamed ? ` and ${stale.length - devicesNamed} more` : ''
  return warning(
    `Silent for more than a week: ${stale.slice(0, devicesNamed).join(', ')}${more}.`,
    'Run "planhouse collect status" on each, or "planhouse devices revoke" for one that is gone.',
  )
}
