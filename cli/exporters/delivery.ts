import { silent } from '../../db/open.ts'
import { testDestination } from '../../exporters/runner/runner.ts'
import {
  describeConcern,
  describeKeptBack,
  describeResend,
  otherKeyAdvice,
  pauseAdvice,
  resendWarning,
} from '../../protocol/exporters/advice.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import type { Counts, Destination, ProjectDelivery, TestResult } from '../../protocol/exporters/console.ts'
import { testConnection } from '../../server/destinations/connection-test.ts'
import * as destinations from '../../server/destinations/destinations.ts'
import { listStatuses, statusOf } from '../../server/destinations/status.ts'
import { confirmUnlessYes } from '../team/arguments.ts'
import { counted, localTime } from '../team/format.ts'
import type { ServerStore } from '../team/store.ts'
import { type Output, printNote, table } from '../terminal.ts'
import { pickDestination } from './destinations.ts'
import { hostOf } from './host.ts'
import { concernCommands, pauseCommand } from './next-command.ts'

/** Unlike a page, a command can wait until a long history is counted. */
const patienceMs = Number.POSITIVE_INFINITY

async function statusNamed(store: ServerStore, name: string): Promise<Destination> {
  return statusOf(store, (await pickDestination(store, name)).id, patienceMs)
}

export async function status(store: ServerStore, name: string | undefined): Promise<Output> {
  const statuses = name === undefined ? await listStatuses(store, patienceMs) : [await statusNamed(store, name)]
  const text = statuses.map(describe).join('\n\n') || 'There is no destination. "planhouse destinations add" makes one.'
  return { text, json: statuses }
}

const states = ['pending', 'accepted', 'confirmed', 'unconfirmed', 'rejected'] as const

const title = ({ name, source }: ProjectDelivery): string => (source === 'wld' ? name : `${name} (${source})`)

function describe(it: Destination): string {
  const cells = (counts: Counts): string[] => states.map((state) => counts[state].toLocaleString('en'))
  const projects = it.projects.filter((project) => project.isApproved || states.some((state) => project[state] > 0))
  const newestOfEachCode = it.latest.filter(
    ({ code }, index) => it.latest.findIndex((at) => at.code === code) === index,
  )
  const { name, problem, concerns } = it
  const explain = (code: string): string => explainCode(code, it.hints.codes)
  const lines = [
    `${name}: ${it.exporterId} to ${it.endpoint} (${it.externalProject})`,
    problem && `${it.condition === 'paused' ? 'Paused' : 'Waiting'}. ${explain(problem)}`,
    problem && it.condition === 'paused' && `${pauseAdvice(problem).text}\nRun: ${pauseCommand(name, problem)}`,
    !it.hasSidecar && explain('no_sidecar'),
    !it.hasSidecar && problem === 'restored' && otherKeyAdvice,
    ...concerns.map((concern) => `Needs attention. ${describeConcern(concern, it)}`),
    concerns.length > 0 && concernCommands(it),
    table([
      ['Project', 'Person', 'Pending', 'Accepted', 'Confirmed', 'Unconfirmed', 'Rejected'],
      ...projects.map((project) => [title(project), project.person.name, ...cells(project)]),
      ['All', '', ...cells(it)],
    ]),
    it.oldestPendingAt && `Pending since: ${localTime(it.oldestPendingAt)}`,
    it.lastAttemptAt && `Last attempt: ${localTime(it.lastAttemptAt)}`,
    it.nextAttemptAt && `Next attempt: ${localTime(it.nextAttemptAt)}`,
    ...newestOfEachCode.map(({ at, code }) => `${localTime(at)}  ${code}: ${explain(code)}`),
    it.resending && `Waiting for a read-back before their resend: ${counted(it.resending, 'item')}.`,
    ...describeKeptBack(it),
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
  return { text: describeTest(result, destination.exporter?.hints.codes), json: result, exitCode: result.ok ? 0 : 1 }
}

function describeTest(result: TestResult, ownMeanings?: Record<string, string>): string {
  const project = result.project ? ` The keys open the project "${result.project.name}" (${result.project.id}).` : ''
  if (!result.ok) return explainCode(result.code, ownMeanings) + project
  return result.checked ? `It works.${project}` : 'The endpoint answers. This exporter cannot test its credentials.'
}

export async function resend(
  store: ServerStore,
  name: string,
  { yes, withoutReadBack = false }: { yes?: boolean; withoutReadBack?: boolean },
): Promise<Output> {
  const before = await statusNamed(store, name)
  const items = before.resendable + (withoutReadBack ? before.resending : 0)
  const failing = before.concerns.filter(({ kind }) => kind === 'read_back_failing' && !withoutReadBack)
  for (const concern of failing)
    printNote(`${describeConcern(concern, before)} --without-read-back does not wait for that.`)
  if (items === 0) return { text: 'There is no further item to resend.', json: { resending: 0 } }
  await confirmUnlessYes(`${resendWarning(before, withoutReadBack)}\nResend ${counted(items, 'item')}?`, yes)
  const json = await destinations.resend(store, before.id, { withoutReadBack, agreed: yes ? undefined : items })
  return { text: describeResend(json.resending, before, withoutReadBack), json }
}

export async function dismiss(store: ServerStore, name: string): Promise<Output> {
  const { id } = await pickDestination(store, name)
  await destinations.dismissConcerns(store, id)
  return { text: 'Dismissed. The items stay as they are, and can still be resent.', json: { id } }
}

export async function resume(store: ServerStore, name: string): Promise<Output> {
  const json = await destinations.resume(store, (await pickDestination(store, name)).id)
  const again = json.resumed > 0 ? `, with ${counted(json.resumed, 'rejected item')} pending again` : ''
  return { text: `Resumed${again}.`, json }
}
