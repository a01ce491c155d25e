import { type DestinationRow, listDestinations } from '../../db/exporters/destinations.ts'
import { listConsent } from '../../db/exporters/status.ts'
import { Failure } from '../../protocol/errors.ts'
import * as api from '../../protocol/exporters/console.ts'
import * as destinations from '../../server/destinations/destinations.ts'
import { statusOf } from '../../server/destinations/status.ts'
import { confirmUnlessYes, pick } from '../team/arguments.ts'
import { counted } from '../team/format.ts'
import type { ServerStore } from '../team/store.ts'
import { canAsk, type Output } from '../terminal.ts'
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
  carryOver?: boolean
  withdraw?: string[]
  askCredentials?: boolean
  yes?: boolean
}

export async function pickDestination({ sql }: ServerStore, name: string): Promise<DestinationRow> {
  return pick('destination', await listDestinations(sql), name)
}

const namesProjects = (terms: Terms): boolean => Boolean(terms.project || terms.person || terms.allProjects)

export async function add(store: ServerStore, name: string, flags: AddFlags): Promise<Output> {
  if (!namesProjects(flags))
    throw new Failure('bad_option', 'Say what to export: --project, --person or --all-projects.')
  const exporter = (await installedExporters(store)).find(({ id }) => id === flags.exporter)
  const projectIds = await projectsToApprove(await listConsent(store.sql, null), flags)
  const credentials = await readCredentials(store, exporter?.credentials ?? [], flags.credential)
  const given = { ...flags, name, exporterId: flags.exporter, projectIds, credentials, switchOver: true }
  const request = checked(api.NewDestination, given)
  const { id } = await destinations.addDestination(store, request, store.config.values.exportHttpHosts)
  const from = request.includeHistory ? 'with their history' : 'from now on'
  return {
    text: `${request.name} exports ${counted(projectIds.length, 'project')}, ${from}. "planhouse destinations test" tries the connection.`,
    json: { id, name: request.name, projectIds },
  }
}

export async function update(store: ServerStore, name: string, flags: UpdateFlags): Promise<Output> {
  const destination = await pickDestination(store, name)
  const { id, fields } = destination
  const { endpoint = destination.endpoint, externalProject = destination.externalProject } = flags
  const isMoved = flags.endpoint !== undefined || flags.externalProject !== undefined
  const hasCredentials = Boolean(isMoved || flags.credential || flags.askCredentials)
  if (flags.includeHistory && !namesProjects(flags)) {
    throw new Failure('bad_option', '--include-history needs --project, --person or --all-projects.')
  }
  if (flags.askCredentials && !canAsk()) {
    throw new Failure('bad_option', '--ask-credentials needs a terminal. Without one, use --credential KEY=ENV_VAR.')
  }
  if (!hasCredentials && !namesProjects(flags) && !flags.withdraw && flags.sendNames === undefined) {
    throw new Failure('bad_option', 'Say what to change. Add --help to see the options.')
  }

  // Every question comes before the first change.
  const all = await listConsent(store.sql, id)
  const approve = await projectsToApprove(all, flags)
  const withdraw = matching(all, flags.withdraw ?? [], 'project').map((project) => project.id)
  if (isMoved || withdraw.length > 0) {
    await confirmUnlessYes(consequences(await statusOf(store, destination), isMoved, withdraw, flags), flags.yes)
  }
  const credentials = hasCredentials ? await readCredentials(store, fields ?? [], flags.credential) : {}

  const lines: string[] = []
  const json = { id, dropped: 0, carried: 0, resumed: 0, wasInFlight: false }
  const note = (stopped: api.Stopped): void => {
    json.dropped += stopped.dropped
    json.wasInFlight ||= stopped.wasInFlight
  }
  if (isMoved) {
    const localEndpoint = flags.localEndpoint || flags.endpoint === undefined
    const request = checked(api.AddressChange, { ...flags, endpoint, externalProject, localEndpoint, credentials })
    const moved = await destinations.changeAddress(store, id, request, store.config.values.exportHttpHosts)
    note(moved)
    json.carried = moved.carried
    lines.push(`Changed the address, and carried over ${counted(moved.carried, 'item')}.`)
  } else if (hasCredentials) {
    const request = checked(api.NewCredentials, { credentials })
    json.resumed = (await destinations.saveCredentials(store, id, request.credentials)).resumed
    lines.push(`Saved the credentials, and resumed ${counted(json.resumed, 'rejected item')}.`)
  }
  if (flags.sendNames !== undefined) {
    await destinations.shareNames(store, id, flags.sendNames)
    lines.push(flags.sendNames ? 'Names go along from now on.' : 'Names no longer go along.')
  }
  if (namesProjects(flags) || withdraw.length > 0) {
    const request = { approve, withdraw, includeHistory: Boolean(flags.includeHistory), switchOver: true }
    note(await destinations.changeApprovals(store, id, request))
    lines.push(`Approved ${counted(approve.length, 'project')}, and withdrew ${withdraw.length}.`)
  }
  if (isMoved || withdraw.length > 0) lines.push(api.describeStop(json))
  return { text: lines.join('\n'), json }
}

function consequences(status: api.Destination, isMoved: boolean, withdraw: string[], flags: UpdateFlags): string {
  if (!isMoved) {
    const unsent = status.projects.reduce((sum, it) => sum + (withdraw.includes(it.id) ? it.unsent : 0), 0)
    return `${api.dropWarning({ ...status, unsent })} Withdraw ${counted(withdraw.length, 'project')}?`
  }
  const fate = flags.carryOver
    ? 'The pending items go to the new address.'
    : `${api.dropWarning(status)} Without --carry-over, only what is recorded from now on is exported.`
  return `${fate} The new address needs the credentials again. Change it?`
}

export async function revoke(store: ServerStore, name: string, flags: { yes?: boolean }): Promise<Output> {
  const status = await statusOf(store, await pickDestination(store, name))
  const question = `${api.dropWarning(status)} The credentials are deleted. What was exported stays there. Revoke ${status.name}?`
  await confirmUnlessYes(question, flags.yes)
  const stopped = await destinations.revoke(store, status.id)
  return { text: `Revoked ${status.name}. ${api.describeStop(stopped)}`, json: { id: status.id, ...stopped } }
}
