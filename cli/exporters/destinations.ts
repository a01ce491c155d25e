import { type DestinationRow, listDestinations } from '../../db/exporters/destinations.ts'
import { listConsent } from '../../db/exporters/status.ts'
import { Failure } from '../../protocol/errors.ts'
import { placeQuestion } from '../../protocol/exporters/advice.ts'
import { describeAffected, describeStop, grownNotice, sumAffected } from '../../protocol/exporters/affected.ts'
import * as api from '../../protocol/exporters/console.ts'
import { checkedEndpoint } from '../../protocol/exporters/endpoint.ts'
import * as destinations from '../../server/destinations/destinations.ts'
import { statusOf } from '../../server/destinations/status.ts'
import { confirmUnlessYes, pick } from '../team/arguments.ts'
import { counted } from '../team/format.ts'
import type { ServerStore } from '../team/store.ts'
import { canAsk, inert, type Output } from '../terminal.ts'
import { installedExporters } from './packages.ts'
import { checked, matching, projectsToApprove, readCredentials, type Terms } from './terms.ts'

interface AddFlags extends Terms {
  exporter: string
  endpoint: string
  externalProject: string
}

interface UpdateFlags extends Terms {
  endpoint?: string
  externalProject?: string
  samePlace?: boolean
  anotherPlace?: boolean
  withdraw?: string[]
  askCredentials?: boolean
  yes?: boolean
}

export async function pickDestination({ sql }: ServerStore, name: string): Promise<DestinationRow> {
  return pick('destination', await listDestinations(sql), name)
}

const namesProjects = (terms: Terms): boolean => Boolean(terms.project || terms.person || terms.allProjects)

/** The server words these two refusals for the console's form too, so they name no option. */
function nameOption(error: Error): never {
  error.message = error.message
    .replace('as a local endpoint', '$& (--local-endpoint)')
    .replace('destination needs none', '$& (--without-credentials)')
  throw error
}

export async function add(store: ServerStore, name: string, flags: AddFlags): Promise<Output> {
  if (!namesProjects(flags))
    throw new Failure('bad_option', 'Say what to export: --project, --person or --all-projects.')
  const exporter = (await installedExporters(store)).find(({ id }) => id === flags.exporter)
  const projectIds = await projectsToApprove(await listConsent(store.sql, null), flags)
  const credentials = await readCredentials(store, exporter, flags)
  const given = { ...flags, name, exporterId: flags.exporter, projectIds, credentials, switchOver: true }
  const request = checked(api.NewDestination, given)
  const { id } = await destinations
    .addDestination(store, request, store.config.values.exportHttpHosts)
    .catch(nameOption)
  const from = request.includeHistory ? 'with their history' : 'from now on'
  return {
    text: `${request.name} exports ${counted(projectIds.length, 'project')}, ${from}. "planhouse destinations test" tries the connection.`,
    json: { id, name: request.name, projectIds },
  }
}

export async function update(store: ServerStore, name: string, flags: UpdateFlags): Promise<Output> {
  const destination = await pickDestination(store, name)
  const { id, exporter } = destination
  const isMoved = flags.endpoint !== undefined || flags.externalProject !== undefined
  const hasCredentials = Boolean(isMoved || flags.credential || flags.askCredentials || flags.withoutCredentials)
  checkUpdate(flags, isMoved, hasCredentials)
  const { endpoint = destination.endpoint, externalProject = destination.externalProject } = flags
  const localEndpoint = flags.localEndpoint || flags.endpoint === undefined
  const { exportHttpHosts } = store.config.values

  // Every check and question comes before the first change.
  try {
    if (isMoved) checkedEndpoint(endpoint.trim(), localEndpoint, exportHttpHosts)
  } catch (error) {
    nameOption(error as Error)
  }
  const all = await listConsent(store.sql, id)
  const approve = await projectsToApprove(all, flags)
  const withdraw = matching(all, flags.withdraw ?? [], 'project').map((project) => project.id)
  const place = isMoved ? await choosePlace(destination, flags) : undefined
  const askToLeave = (affected: api.Affected): string =>
    `${describeAffected(affected)} Only what is recorded from now on goes to the new place. Change the address?`
  const askToWithdraw = (affected: api.Affected): string =>
    `${describeAffected(affected)} Withdraw ${counted(withdraw.length, 'project')}?`
  const leaving = place === 'another' ? await agree(store, id, undefined, askToLeave, flags) : undefined
  const withdrawing = withdraw.length > 0 ? await agree(store, id, withdraw, askToWithdraw, flags) : undefined
  const credentials = hasCredentials ? await readCredentials(store, exporter, flags) : {}

  const lines: string[] = []
  const json = { id, dropped: 0, carried: 0, resumed: 0, wasInFlight: false }
  const note = (stopped: api.Stopped): void => {
    json.dropped += stopped.dropped
    json.wasInFlight ||= stopped.wasInFlight
  }
  const move =
    place && checked(api.AddressChange, { ...flags, endpoint, externalProject, localEndpoint, credentials, place })
  // Withdrawing and ending names come before new credentials, which may set a paused backlog going.
  if (withdraw.length > 0) {
    const request = checked(api.Approvals, { withdraw })
    const change = (agreed?: api.Affected) => destinations.changeApprovals(store, id, { ...request, agreed })
    note(await untilAgreed(withdrawing, askToWithdraw, change))
  }
  if (flags.sendNames !== undefined) {
    await destinations.shareNames(store, id, flags.sendNames)
    lines.push(flags.sendNames ? 'Names go along from now on.' : 'Names no longer go along.')
  }
  if (move) {
    const moved = await untilAgreed(leaving, askToLeave, (agreed) =>
      destinations.changeAddress(store, id, { ...move, agreed }, exportHttpHosts),
    )
    note(moved)
    json.carried = moved.carried
    lines.push(
      place === 'same'
        ? `Changed the address, and kept all items, ${moved.carried} of them pending.`
        : 'Changed the address.',
    )
  } else if (hasCredentials) {
    const request = checked(api.NewCredentials, { ...flags, credentials })
    json.resumed = (await destinations.saveCredentials(store, id, request).catch(nameOption)).resumed
    lines.push(`Saved the credentials, and resumed ${counted(json.resumed, 'rejected item')}.`)
  }
  if (namesProjects(flags)) {
    const kept = approve.filter((projectId) => !withdraw.includes(projectId))
    const request = checked(api.Approvals, { approve: kept, includeHistory: flags.includeHistory, switchOver: true })
    await destinations.changeApprovals(store, id, request)
  }
  if (namesProjects(flags) || withdraw.length > 0) {
    lines.push(`Approved ${counted(approve.length, 'project')}, and withdrew ${withdraw.length}.`)
  }
  if (place === 'another' || withdraw.length > 0) lines.push(describeStop(json))
  return { text: lines.join('\n'), json }
}

function checkUpdate(flags: UpdateFlags, isMoved: boolean, hasCredentials: boolean): void {
  if (flags.includeHistory && !namesProjects(flags)) {
    throw new Failure('bad_option', '--include-history needs --project, --person or --all-projects.')
  }
  if (flags.askCredentials && !canAsk()) {
    throw new Failure('bad_option', '--ask-credentials needs a terminal. Without one, use --credential KEY=ENV_VAR.')
  }
  if ((flags.samePlace || flags.anotherPlace) && !isMoved) {
    throw new Failure('bad_option', '--same-place and --another-place need --endpoint or --external-project.')
  }
  if (!hasCredentials && !namesProjects(flags) && !flags.withdraw && flags.sendNames === undefined) {
    throw new Failure('bad_option', 'Say what to change. Add --help to see the options.')
  }
}

/** `--yes` is no answer to this question, because a wrong guess would lose items or send them twice. */
async function choosePlace({ name }: DestinationRow, flags: UpdateFlags): Promise<api.AddressChange['place']> {
  if (flags.samePlace || flags.anotherPlace) return flags.samePlace ? 'same' : 'another'
  const { question, same, another } = placeQuestion
  if (!canAsk()) {
    throw new Failure(
      'needs_confirmation',
      `${question} Add one of these:\n  --same-place     ${same}\n  --another-place  ${another}`,
    )
  }
  const { isCancel, select } = await import('@clack/prompts')
  const answer = await select<api.AddressChange['place']>({
    message: `${inert(name)}: ${question}`,
    options: [
      { value: 'same', label: 'The same place', hint: same },
      { value: 'another', label: 'Another place', hint: another },
    ],
    output: process.stderr,
  })
  if (isCancel(answer)) throw new Failure('declined', 'Stopped. Nothing was changed.')
  return answer
}

type Question = (affected: api.Affected) => string

/** Asks about the Projects, or about all, and returns what the owner agreed to. With `--yes` there is no limit. */
async function agree(
  store: ServerStore,
  id: string,
  projectIds: string[] | undefined,
  question: Question,
  { yes }: { yes?: boolean },
): Promise<api.Affected | undefined> {
  if (yes) return undefined
  const { projects } = await statusOf(store, id, Number.POSITIVE_INFINITY)
  const affected = sumAffected(projects.filter((it) => projectIds?.includes(it.id) ?? true).map((it) => it.affected))
  await confirmUnlessYes(question(affected), false)
  return affected
}

/** Does the work, and asks again each time that more has come to be affected. */
async function untilAgreed<Result extends api.Stopped>(
  agreed: api.Affected | undefined,
  question: Question,
  work: (agreed: api.Affected | undefined) => Promise<Result | api.Grown>,
): Promise<Result> {
  const result = await work(agreed)
  if (!('grown' in result)) return result
  await confirmUnlessYes(`${grownNotice}\n${question(result.grown)}`, false)
  return untilAgreed(result.grown, question, work)
}

export async function revoke(store: ServerStore, given: string, flags: { yes?: boolean }): Promise<Output> {
  const { id, name } = await pickDestination(store, given)
  const question: Question = (affected) =>
    `${describeAffected(affected)} The credentials are deleted. What was exported stays there. Revoke ${name}?`
  const first = await agree(store, id, undefined, question, flags)
  const stopped = await untilAgreed(first, question, (agreed) => destinations.revoke(store, id, { agreed }))
  return { text: `Revoked ${name}. ${describeStop(stopped)}`, json: { id, ...stopped } }
}
