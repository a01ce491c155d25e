// What an owner can do to a destination, from the console or the command line.
import { randomUUID } from 'node:crypto'
import { labelsOf } from '../../db/audit/labels.ts'
import type { Transaction } from '../../db/connection.ts'
import { approvedProjects, approveProjects, carryOver, withdrawProjects } from '../../db/exporters/consent.ts'
import * as destinations from '../../db/exporters/destinations.ts'
import { listExporters } from '../../db/exporters/packages.ts'
import { markForResend, resumeRefused } from '../../db/exporters/parcels.ts'
import { wakeSidecars } from '../../db/exporters/sidecar.ts'
import { listConsent } from '../../db/exporters/status.ts'
import { counted } from '../../protocol/counted.ts'
import { Refusal } from '../../protocol/errors.ts'
import * as api from '../../protocol/exporters/console.ts'
import { checkedEndpoint, fencedAs } from '../../protocol/exporters/endpoint.ts'
import type { Named } from '../../protocol/usage/report.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { sealCredentials } from './credentials.ts'
import { catchUp } from './status.ts'

type Destination = destinations.DestinationRow

export const noSuchDestination = (): Refusal => new Refusal('not_found', 'There is no such destination.')

/** Holds the lock that a sidecar's fence takes, so no call starts on the old terms once this has returned. */
function edit<T>({ sql }: Store, id: string, work: (tx: Transaction, it: Destination) => Promise<T>): Promise<T> {
  return sql.begin(async (tx) => {
    const destination = await destinations.lockDestination(tx, id)
    if (!destination) throw noSuchDestination()
    await wakeSidecars(tx)
    return work(tx, destination)
  }) as Promise<T>
}

export async function addDestination(
  store: Store,
  request: api.NewDestination,
  httpHosts: readonly string[],
): Promise<{ id: string }> {
  const { sql } = store
  const endpoint = checkedEndpoint(request.endpoint, request.localEndpoint, httpHosts)
  const exporters = await listExporters(sql)
  const exporter = exporters.find(({ id }) => id === request.exporterId)
  if (!exporter) {
    const ids = exporters.map(({ id }) => id).join(', ') || 'none'
    throw new Refusal('bad_request', `No exporter has that id. Installed: ${ids}.`)
  }
  const added = { ...request, id: randomUUID(), endpoint, fields: exporter.credentials }
  const credentials = await sealCredentials(sql, added, request.credentials)
  await sql.begin(async (tx) => {
    const targetId = await destinations.findOrAddTarget(tx, fencedAs(endpoint, exporter.id), request.externalProject)
    await refuseTakenTarget(tx, targetId)
    if (!(await destinations.insertDestination(tx, { ...added, ...credentials, targetId }))) {
      throw new Refusal('conflict', 'Another destination has that name. Choose a different one.')
    }
    const address = addressOf(endpoint, request.externalProject)
    await audit(tx, store, 'destination_added', `${added.name}: ${exporter.id} to ${address}`)
    await approve(tx, store, added, request.projectIds, request)
    await wakeSidecars(tx)
  })
  return { id: added.id }
}

/** Without the endpoint's path, which for a webhook can be its secret. */
function addressOf(endpoint: string, externalProject: string): string {
  return `${new URL(endpoint).origin}, project ${externalProject}`
}

async function refuseTakenTarget(tx: Transaction, targetId: number): Promise<void> {
  const name = await destinations.findNameAtTarget(tx, targetId)
  if (name === undefined) return
  throw new Refusal(
    'conflict',
    `"${name}" already sends to that endpoint and external project. Approve Projects there.`,
  )
}

async function approve(
  tx: Transaction,
  store: Store,
  { id, name }: Named,
  projectIds: string[],
  { includeHistory, switchOver }: Pick<api.Approvals, 'includeHistory' | 'switchOver'>,
): Promise<void> {
  const wanted = new Set(projectIds)
  const chosen = (await listConsent(tx, id)).filter((project) => wanted.has(project.id))
  if (chosen.length < wanted.size) throw new Refusal('not_found', 'One of those Projects does not exist.')
  const doubled = chosen.filter((project) => api.isSwitchOver(project, includeHistory))
  if (doubled.length > 0 && !switchOver) {
    throw new Refusal('conflict', `${doubled.map(({ name }) => name).join(', ')}: ${api.switchOverWarning}`)
  }
  await approveProjects(tx, id, projectIds, includeHistory ? null : store.now())
  if (chosen.length === 0) return
  const labels = (await labelsOf(tx, 'projects', projectIds)).join(', ')
  await audit(tx, store, 'projects_approved', `${name}, ${includeHistory ? 'with history' : 'from now on'}: ${labels}`)
}

export async function changeApprovals(store: Store, id: string, request: api.Approvals): Promise<api.Stopped> {
  await catchUp(store, id)
  return edit(store, id, async (tx, destination) => {
    await approve(tx, store, destination, request.approve, request)
    const labels = (await labelsOf(tx, 'projects', request.withdraw)).join(', ')
    if (labels) await audit(tx, store, 'projects_withdrawn', `${destination.name}: ${labels}`)
    return withdrawProjects(tx, destination, request.withdraw)
  })
}

async function restart(tx: Transaction, destination: Destination, now: Date): Promise<{ resumed: number }> {
  await destinations.restartDestination(tx, destination)
  return { resumed: await resumeRefused(tx, destination.targetId, now) }
}

export function saveCredentials(store: Store, id: string, given: Record<string, string>): Promise<{ resumed: number }> {
  return edit(store, id, async (tx, it) => {
    await audit(tx, store, 'credentials_saved', it.name)
    return restart(tx, { ...it, ...(await sealCredentials(tx, it, given, { mayBeEmpty: true })) }, store.now())
  })
}

export function resume(store: Store, id: string): Promise<{ resumed: number }> {
  return edit(store, id, async (tx, destination) => {
    await audit(tx, store, 'destination_resumed', destination.name)
    return restart(tx, destination, store.now())
  })
}

export function resend(store: Store, id: string): Promise<{ resending: number }> {
  return edit(store, id, async (tx, { name, targetId }) => {
    const resending = await markForResend(tx, id, targetId, store.now())
    await audit(tx, store, 'resend_ordered', `${name}: ${counted(resending, 'item')}`)
    return { resending }
  })
}

export function shareNames(store: Store, id: string, sendNames: boolean): Promise<void> {
  return edit(store, id, async (tx, { name }) => {
    await destinations.setSendNames(tx, id, sendNames)
    await audit(tx, store, 'name_sharing_changed', `${name}: ${sendNames ? 'on' : 'off'}`)
  })
}

export async function changeAddress(
  store: Store,
  id: string,
  request: api.AddressChange,
  httpHosts: readonly string[],
): Promise<api.Stopped & { carried: number }> {
  const endpoint = checkedEndpoint(request.endpoint, request.localEndpoint, httpHosts)
  await catchUp(store, id)
  return edit(store, id, async (tx, old) => {
    const now = store.now()
    const targetId = await destinations.findOrAddTarget(tx, fencedAs(endpoint, old.exporterId), request.externalProject)
    if (targetId === old.targetId) throw new Refusal('bad_request', 'That is its address already.')
    await refuseTakenTarget(tx, targetId)
    await audit(tx, store, 'destination_moved', `${old.name}: to ${addressOf(endpoint, request.externalProject)}`)
    const moved = { ...old, endpoint, targetId }
    await destinations.restartDestination(tx, { ...moved, ...(await sealCredentials(tx, moved, request.credentials)) })
    if (request.carryOver) return carryOver(tx, old.targetId, targetId, now)
    const projectIds = await approvedProjects(tx, id)
    const stopped = await withdrawProjects(tx, old, projectIds)
    await approveProjects(tx, id, projectIds, now)
    return { ...stopped, carried: 0 }
  })
}

/** Its credentials go with it. Its fences stay with the address. */
export async function revoke(store: Store, id: string): Promise<api.Stopped> {
  await catchUp(store, id)
  return edit(store, id, async (tx, destination) => {
    const stopped = await withdrawProjects(tx, destination, await approvedProjects(tx, id))
    await destinations.deleteDestination(tx, id)
    await audit(tx, store, 'destination_revoked', destination.name)
    return stopped
  })
}
