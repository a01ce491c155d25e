import { type DestinationRow, listDestinations } from '../../db/exporters/destinations.ts'
import { silent } from '../../db/open.ts'
import { testDestination } from '../../exporters/runner/runner.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import {
  type Counts,
  type Destination,
  describeResend,
  otherKeyAdvice,
  resendWarning,
  restoreAdvice,
  type TestResult,
} from '../../protocol/exporters/console.ts'
import { testConnection } from '../../server/destinations/connection-test.ts'
import * as destinations from '../../server/destinations/destinations.ts'
import { catchUp, statusOf } from '../../server/destinations/status.ts'
import { confirmUnlessYes } from '../team/arguments.ts'
import { counted, localTime } from '../team/format.ts'
import type { ServerStore } from '../team/store.ts'
import { type Output, printNote, table } from '../terminal.ts'
import { pickDestination } from './destinations.ts'
import { hostOf } from './host.ts'

export async function status(store: ServerStore, name: string | undefined): Promise<Output> {
  const chosen = name === undefined ? await listDestinations(store.sql) : [await pickDestination(store, name)]
  const statuses = await Promise.all(chosen.map((destination) => wholeStatus(store, destination)))
  const text = statuses.map(describe).join('\n\n') || 'There is no destination. "planhouse destinations add" makes one.'
  return { text, json: statuses }
}

/** Unlike a page, a command can wait until a long history is counted. */
async function wholeStatus(store: ServerStore, destination: DestinationRow): Promise<Destination> {
  if (!(await catchUp(store, destination.id))) {
    printNote(`Counting the history of ${destination.name}…`)
    await catchUp(store, destination.id, Number.POSITIVE_INFINITY)
  }
  return statusOf(store, destination)
}

const states = ['pending', 'accepted', 'confirmed', 'unconfirmed', 'rejected'] as const

function describe(it: Destination): string {
  const cells = (counts: Counts): string[] => states.map((state) => counts[state].toLocaleString('en'))
  const projects = it.projects.filter((project) => project.isApproved || states.some((state) => project[state] > 0))
  const newestOfEachCode = it.latest.filter(
    ({ code }, index) => it.latest.findIndex((at) => at.code === code) === index,
  )
  const isRestored = it.problem === 'restored'
  const lines = [
    `${it.name}: ${it.exporterId} to ${it.endpoint} (${it.externalProject})`,
    it.problem && `${it.condition === 'paused' ? 'Paused' : 'Waiting'}. ${explainCode(it.problem)}`,
    isRestored && `${restoreAdvice} "planhouse destinations resume" ends the pause.`,
    !it.hasSidecar && explainCode('no_sidecar'),
    !it.hasSidecar && isRestored && otherKeyAdvice,
    table([
      ['Project', 'Person', 'Pending', 'Accepted', 'Confirmed', 'Unconfirmed', 'Rejected'],
      ...projects.map((project) => [project.name, project.person.name, ...cells(project)]),
      ['All', '', ...cells(it)],
    ]),
    it.oldestPendingAt && `Pending since: ${localTime(it.oldestPendingAt)}`,
    it.lastAttemptAt && `Last attempt: ${localTime(it.lastAttemptAt)}`,
    it.nextAttemptAt && `Next attempt: ${localTime(it.nextAttemptAt)}`,
    ...newestOfEachCode.map(({ at, code }) => `${localTime(at)}  ${code}: ${explainCode(code)}`),
    it.resendable &&
      `May not have arrived: ${counted(it.resendable, 'item')}. "planhouse destinations resend" sends those that are not found.`,
    it.mismatched && `Read back with other values: ${counted(it.mismatched, 'item')}.`,
    it.held && `Waiting for a total or a finish: ${counted(it.held, 'usage row')}.`,
    it.lateTotals && `Not sent, because their parts had gone: ${counted(it.lateTotals, 'late total')}.`,
    it.notExported &&
      `Not exported: ${counted(it.notExported, 'project')}. "planhouse destinations update" approves them by --project or --person.`,
  ]
  return lines.filter(Boolean).join('\n')
}

export async function test(store: ServerStore, name: string): Promise<Output> {
  const destination = await pickDestination(store, name)
  let result = await testConnection(store, destination.id)
  if (!result.ok && result.code === 'no_sidecar') {
    printNote('No sidecar is running, so the test runs here.')
    result = await testDestination(hostOf(store.sql, store.config, silent), destination)
  }
  return { text: describeTest(result), json: result, exitCode: result.ok ? 0 : 1 }
}

function describeTest(result: TestResult): string {
  const project = result.project ? ` The keys open the project "${result.project.name}" (${result.project.id}).` : ''
  if (!result.ok) return explainCode(result.code) + project
  return result.checked ? `It works.${project}` : 'The endpoint answers. This exporter cannot test its credentials.'
}

export async function resend(store: ServerStore, name: string, flags: { yes?: boolean }): Promise<Output> {
  const before = await wholeStatus(store, await pickDestination(store, name))
  const { id, resendable } = before
  if (resendable === 0) return { text: 'There is no unconfirmed item to resend.', json: { resending: 0 } }
  await confirmUnlessYes(`${resendWarning}\nResend ${counted(resendable, 'unconfirmed item')}?`, flags.yes)
  const json = await destinations.resend(store, id)
  return { text: describeResend(json.resending, before), json }
}

export async function resume(store: ServerStore, name: string): Promise<Output> {
  const json = await destinations.resume(store, (await pickDestination(store, name)).id)
  const again = json.resumed > 0 ? `, with ${counted(json.resumed, 'rejected item')} pending again` : ''
  return { text: `Resumed${again}.`, json }
}
