// What an owner can do to a destination, from the console or the command line.
import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { labelsOf } from '../../db/audit/labels.ts'
import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { type Address, detachAddress, findOrAddTarget } from '../../db/exporters/addresses.ts'
import { listApprovals } from '../../db/exporters/approvals.ts'
import * as destinations from '../../db/exporters/destinations.ts'
import { listExporters } from '../../db/exporters/packages.ts'
import { wakeSidecars } from '../../db/exporters/sidecar.ts'
import { countItems, listConsent } from '../../db/exporters/status.ts'
import { counted } from '../../protocol/counted.ts'
import { Refusal } from '../../protocol/errors.ts'
import { grownNotice, hasGrown, unsentOf } from '../../protocol/exporters/affected.ts'
import * as api from '../../protocol/exporters/console.ts'
import { canonicalEndpoint, checkedEndpoint } from '../../protocol/exporters/endpoint.ts'
import type { Named } from '../../protocol/usage/report.ts'
import { audit } from '../audit/record.ts'
import type { ExportStore as Store } from '../context.ts'
import { affectedOf } from './counts.ts'
import { sealCredentials } from './credentials.ts'
import { noSuchDestination } from './status.ts'

type Destination = destinations.DestinationRow

/** Holds the lock that every send takes first, so no call starts on the old terms once this has returned. */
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
  const { name, exporterId, externalProject, sendNames } = request
  const endpoint = checkedEndpoint(request.endpoint, request.localEndpoint, httpHosts)
  const exporters = await listExporters(sql)
  const exporter = exporters.find(({ id }) => id === exporterId)
  if (!exporter) {
    const ids = exporters.map(({ id }) => id).join(', ') || 'none'
    throw new Refusal('bad_request', `No exporter has that id. Installed: ${ids}.`)
  }
  const added = { id: randomUUID(), name, exporterId, endpoint, externalProject, sendNames }
  const credentials = await sealCredentials(sql, { ...added, exporter }, request)
  await sql.begin(async (tx) => {
    const targetId = await claimTarget(tx, added.id, canonicalAddress({ ...added, exporter }))
    if (!(await destinations.insertDestination(tx, { ...added, ...credentials, targetId }))) {
      throw new Refusal('conflict', 'Another destination has that name. Choose a different one.')
    }
    await audit(tx, store, 'destination_added', `${name}: ${exporterId} to ${addressLabel(added)}`)
    await approve(tx, store, added, request.projectIds, request)
    await wakeSidecars(tx)
  })
  return { id: added.id }
}

function canonicalAddress(it: Address & { exporter: { hints: api.ExporterHints } | null }): Address {
  return { endpoint: canonicalEndpoint(it.endpoint, it.exporter?.hints.apiPath), externalProject: it.externalProject }
}

/** The endpoint's path is left out, because a webhook's path can be its secret. */
function addressLabel({ endpoint, externalProject }: Address): string {
  return `${new URL(endpoint).origin}, project ${externalProject}`
}

/** Returns the address's target, unless another destination than this one sends there. */
async function claimTarget(tx: Transaction, id: string, address: Address): Promise<number> {
  const targetId = await findOrAddTarget(tx, address)
  const holder = await destinations.findDestinationAt(tx, targetId)
  if (!holder || holder.id === id) return targetId
  throw new Refusal(
    'conflict',
    `"${holder.name}" already sends to the place with that endpoint and external project. Approve projects there.`,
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
  if (chosen.length < wanted.size) throw new Refusal('not_found', 'One of those projects does not exist.')
  const doubled = chosen.filter((project) => api.isSwitchOver(project, includeHistory))
  if (doubled.length > 0 && !switchOver) {
    throw new Refusal('conflict', `${doubled.map(({ name }) => name).join(', ')}: ${api.switchOverWarning}`)
  }
  if (chosen.length === 0) return
  await store.outbox.approve(tx, id, [...wanted], includeHistory, store.now())
  const labels = (await labelsOf(tx, 'projects', projectIds)).join(', ')
  await audit(tx, store, 'projects_approved', `${name}, ${includeHistory ? 'with history' : 'from now on'}: ${labels}`)
}

async function approvedProjects(tx: Transaction, id: string): Promise<string[]> {
  return (await listApprovals(tx, id)).map(({ projectId }) => projectId)
}

/** Counts to the end, however long that takes, and includes the rows that are not queued yet. */
async function countAffected(
  tx: Transaction,
  store: Store,
  it: Destination,
  projectIds: string[],
): Promise<api.Affected> {
  const limits = { forMs: Number.POSITIVE_INFINITY, projectIds }
  const { counts: unqueued } = await store.outbox.countUnqueued(tx, it.id, store.now(), limits)
  const queued = (await countItems(tx, it)).filter(({ projectId }) => projectIds.includes(projectId))
  return affectedOf([...queued, ...unqueued])
}

/** Withdraws the Projects, unless that would affect more than the owner has agreed to. */
async function withdraw(
  tx: Transaction,
  store: Store,
  destination: Destination,
  projectIds: string[],
  { agreed }: api.Ending,
): Promise<api.Stopped | api.Grown> {
  const affected = await countAffected(tx, store, destination, projectIds)
  if (agreed && hasGrown(affected, agreed)) return { grown: affected }
  await store.outbox.withdraw(tx, destination, projectIds, store.now())
  return { dropped: unsentOf(affected), wasInFlight: affected.inFlight > 0 }
}

export function changeApprovals(store: Store, id: string, request: api.Approvals): Promise<api.Stopped | api.Grown> {
  return edit(store, id, async (tx, destination) => {
    const withdrawn = (await approvedProjects(tx, id)).filter((it) => request.withdraw.includes(it))
    const stopped = await withdraw(tx, store, destination, withdrawn, request)
    if ('grown' in stopped) return stopped
    const approved = request.approve.filter((it) => !request.withdraw.includes(it))
    await approve(tx, store, destination, approved, request)
    const labels = (await labelsOf(tx, 'projects', withdrawn)).join(', ')
    if (labels) await audit(tx, store, 'projects_withdrawn', `${destination.name}: ${labels}`)
    return stopped
  })
}

export function saveCredentials(store: Store, id: string, request: api.NewCredentials): Promise<{ resumed: number }> {
  return edit(store, id, async (tx, it) => {
    const credentials = await sealCredentials(tx, it, request)
    if (!credentials.sealedCredentials && it.exporter?.credentials.length) {
      throw new Refusal(
        'bad_request',
        'Every credential is empty. Enter them, or say that this destination needs none.',
      )
    }
    await destinations.restartDestination(tx, it, credentials)
    await recordDecision(tx, store.now(), { kind: 'destination_credentials_saved', subject: id })
    await audit(tx, store, 'credentials_saved', it.name)
    return { resumed: await store.outbox.resume(tx, it.targetId, store.now()) }
  })
}

export function resume(store: Store, id: string): Promise<{ resumed: number }> {
  return edit(store, id, async (tx, it) => {
    await destinations.restartDestination(tx, it, {})
    await audit(tx, store, 'destination_resumed', it.name)
    return { resumed: await store.outbox.resume(tx, it.targetId, store.now()) }
  })
}

export function resend(store: Store, id: string, order: api.ResendOrder): Promise<{ resending: number }> {
  const { withoutReadBack, agreed } = order
  return edit(store, id, async (tx, it) => {
    const resending = await store.outbox.resend(tx, it, withoutReadBack, store.now())
    if (resending > (agreed ?? resending))
      throw new Refusal('conflict', `${grownNotice} A resend would now take ${counted(resending, 'item')}.`)
    const how = withoutReadBack ? ', without a read-back' : ''
    await audit(tx, store, 'resend_ordered', `${it.name}: ${counted(resending, 'item')}${how}`)
    return { resending }
  })
}

/** The items that have gone wrong so far stop counting as concerns. They can still be resent. */
export function dismissConcerns(store: Store, id: string): Promise<void> {
  return edit(store, id, async (tx, { name }) => {
    await destinations.updateDestination(tx, id, { dismissedAt: store.now() })
    await audit(tx, store, 'concerns_dismissed', name)
  })
}

export function shareNames(store: Store, id: string, sendNames: boolean): Promise<void> {
  return edit(store, id, async (tx, { name }) => {
    await destinations.updateDestination(tx, id, { sendNames })
    await recordDecision(tx, store.now(), { kind: 'destination_names_changed', subject: id, sendNames })
    await audit(tx, store, 'name_sharing_changed', `${name}: ${sendNames ? 'on' : 'off'}`)
  })
}

type Moved = api.Stopped & { carried: number }

export async function changeAddress(
  store: Store,
  id: string,
  request: api.AddressChange,
  httpHosts: readonly string[],
): Promise<Moved | api.Grown> {
  const endpoint = checkedEndpoint(request.endpoint, request.localEndpoint, httpHosts)
  const { externalProject, place } = request
  return edit(store, id, async (tx, old) => {
    const moved = { ...old, endpoint, externalProject }
    if (isDeepStrictEqual(moved, old)) throw new Refusal('bad_request', 'That is its address already.')
    const credentials = await sealCredentials(tx, moved, request)
    const address = canonicalAddress(moved)
    const outcome = await (place === 'same' ? stayAtPlace : leavePlace)(tx, store, old, address, request)
    if ('grown' in outcome) return outcome
    await destinations.restartDestination(tx, old, { endpoint, externalProject, ...credentials })
    const kind = place === 'same' ? 'destination_readdressed' : 'destination_moved'
    await recordDecision(tx, store.now(), { kind, subject: id })
    const answer = place === 'same' ? 'the same place' : 'another place'
    await audit(tx, store, 'destination_moved', `${old.name}: to ${addressLabel(moved)}, ${answer}`)
    return outcome
  })
}

async function stayAtPlace(tx: Transaction, store: Store, it: Destination, address: Address): Promise<Moved> {
  await claimTarget(tx, it.id, address)
  await store.outbox.addAddress(tx, it.targetId, address)
  await store.outbox.resume(tx, it.targetId, store.now())
  const { pending, inFlight } = await countAffected(tx, store, it, await approvedProjects(tx, it.id))
  return { dropped: 0, carried: pending, wasInFlight: inFlight > 0 }
}

async function leavePlace(
  tx: Transaction,
  store: Store,
  it: Destination,
  address: Address,
  request: api.Ending,
): Promise<Moved | api.Grown> {
  if (isDeepStrictEqual(address, canonicalAddress(it))) {
    throw new Refusal('bad_request', 'That is another spelling of its address, so it is the same place.')
  }
  const claimed = await claimTarget(tx, it.id, address)
  const projectIds = await approvedProjects(tx, it.id)
  const stopped = await withdraw(tx, store, it, projectIds, request)
  if ('grown' in stopped) return stopped
  // The owner may once have called this address the same place. The latest answer holds.
  const targetId = claimed === it.targetId ? await detachAddress(tx, address) : claimed
  await destinations.updateDestination(tx, it.id, { targetId, lastAttemptAt: null, dismissedAt: null })
  await store.outbox.approve(tx, it.id, projectIds, false, store.now())
  return { ...stopped, carried: 0 }
}

/** The destination's credentials are deleted with it. Its target keeps the record of what was sent. */
export function revoke(store: Store, id: string, request: api.Ending): Promise<api.Stopped | api.Grown> {
  return edit(store, id, async (tx, destination) => {
    const stopped = await withdraw(tx, store, destination, await approvedProjects(tx, id), request)
    if ('grown' in stopped) return stopped
    await destinations.deleteDestination(tx, id)
    await recordDecision(tx, store.now(), { kind: 'destination_revoked', subject: id })
    await audit(tx, store, 'destination_revoked', destination.name)
    return stopped
  })
}
