import type { DestinationRow } from '../../db/exporters/destinations.ts'
import { isBehind, queueSome } from '../../db/exporters/queue.ts'
import { hasSidecar } from '../../db/exporters/sidecar.ts'
import { countByState, type ItemCount, latestResults, listConsent } from '../../db/exporters/status.ts'
import type { Counts, Destination } from '../../protocol/exporters/console.ts'
import type { ItemState } from '../../protocol/exporters/parcels.ts'
import type { Store } from '../context.ts'

const shownAs: Record<ItemState, keyof Counts | undefined> = {
  held: undefined,
  late: undefined,
  pending: 'pending',
  sending: 'pending',
  accepted: 'accepted',
  confirmed: 'confirmed',
  unconfirmed: 'unconfirmed',
  resending: 'unconfirmed',
  refused: 'rejected',
  rejected: 'rejected',
}

/** Queues for a while, so that counts hold the rows that no sidecar has seen yet. False if some are left. */
export async function catchUp({ sql, now }: Store, destinationId: string, forMs = 300): Promise<boolean> {
  const until = performance.now() + forMs
  while (await queueSome(sql, destinationId, now())) {
    if (performance.now() > until) return !(await isBehind(sql, destinationId))
  }
  return true
}

const sum = (counts: ItemCount[], isCounted: (count: ItemCount) => unknown): number =>
  counts.reduce((total, count) => total + (isCounted(count) ? count.items : 0), 0)

function totalsOf(counts: ItemCount[]): Counts & { unsent: number } {
  const shown = (name: keyof Counts): number => sum(counts, ({ state }) => shownAs[state] === name)
  return {
    pending: shown('pending'),
    accepted: shown('accepted'),
    confirmed: shown('confirmed'),
    unconfirmed: shown('unconfirmed'),
    rejected: shown('rejected'),
    unsent: sum(counts, ({ state, wasSent }) => (state === 'pending' || state === 'refused') && !wasSent),
  }
}

export function conditionOf(destination: DestinationRow): Pick<Destination, 'condition' | 'problem'> {
  const { fields, sealedCredentials, trouble } = destination
  if (!fields) return { condition: 'paused', problem: 'exporter_missing' }
  if (fields.length > 0 && !sealedCredentials) return { condition: 'paused', problem: 'credentials_needed' }
  if (!trouble) return { condition: 'delivering', problem: null }
  return { condition: trouble.isPaused ? 'paused' : 'probing', problem: trouble.code }
}

export async function statusOf(store: Store, destination: DestinationRow): Promise<Destination> {
  const { sql, now } = store
  const { id, name, exporterId, endpoint, externalProject, sendNames, targetId, trouble, fields } = destination
  const isQueueing = !(await catchUp(store, id))
  const [counts, latest, projects, isServed] = await Promise.all([
    countByState(sql, targetId),
    latestResults(sql, targetId),
    listConsent(sql, id),
    hasSidecar(sql, now()),
  ])
  const byProject = new Map<string, ItemCount[]>()
  for (const count of counts) byProject.set(count.projectId, [...(byProject.get(count.projectId) ?? []), count])
  const approved = new Set(projects.filter(({ isApproved }) => isApproved).map((project) => project.id))
  const inState = (wanted: ItemState): number => sum(counts, ({ state }) => state === wanted)
  const waitingSince = counts.filter(({ state }) => shownAs[state] === 'pending').map(({ queuedAt }) => +queuedAt)
  const { condition, problem } = conditionOf(destination)

  return {
    ...{ id, name, exporterId, endpoint, externalProject, sendNames },
    ...totalsOf(counts),
    credentials: (fields ?? []).map((field) => ({ ...field, isSaved: destination.savedKeys.includes(field.key) })),
    condition,
    problem,
    hasSidecar: isServed,
    isQueueing,
    isInFlight: inState('sending') > 0,
    lastAttemptAt: iso(destination.lastAttemptAt),
    nextAttemptAt: condition === 'probing' && trouble?.probeAt ? iso(Math.max(trouble.probeAt, trouble.trialAt)) : null,
    oldestPendingAt: waitingSince.length > 0 ? iso(Math.min(...waitingSince)) : null,
    resumable: inState('refused'),
    resendable: sum(counts, (it) => it.isResendable && approved.has(it.projectId)),
    mismatched: sum(counts, ({ isMismatch }) => isMismatch),
    held: inState('held'),
    lateTotals: inState('late'),
    latest: latest.map((it) => ({ ...it, at: it.at.toISOString(), state: shownAs[it.state] ?? 'pending' })),
    projects: projects.map((it) => ({ ...it, since: iso(it.since), ...totalsOf(byProject.get(it.id) ?? []) })),
    notExported: projects.length - approved.size,
  }
}

function iso(time: Date | number | null): string | null {
  return time === null ? null : new Date(time).toISOString()
}
