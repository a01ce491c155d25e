import type { DestinationRow } from '../../db/exporters/destinations.ts'
import { queueSome } from '../../db/exporters/queue.ts'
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

const catchUpMs = 300

/** So that counts hold the rows that no sidecar has seen yet. A long history takes several calls. */
export async function catchUp({ sql, now }: Store, destinationId: string): Promise<void> {
  const until = performance.now() + catchUpMs
  while ((await queueSome(sql, destinationId, now())) && performance.now() < until);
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

export async function statusOf(store: Store, destination: DestinationRow): Promise<Destination> {
  const { sql, now } = store
  const { id, name, exporterId, endpoint, externalProject, sendNames, targetId, trouble, fields } = destination
  await catchUp(store, id)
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
  const lack = !fields
    ? 'exporter_missing'
    : fields.length && !destination.sealedCredentials
      ? 'credentials_needed'
      : null
  const condition = lack || trouble?.isPaused ? 'paused' : trouble ? 'probing' : 'delivering'

  return {
    ...{ id, name, exporterId, endpoint, externalProject, sendNames },
    ...totalsOf(counts),
    credentials: (fields ?? []).map((field) => ({ ...field, isSaved: destination.savedKeys.includes(field.key) })),
    condition,
    problem: lack ?? trouble?.code ?? null,
    hasSidecar: isServed,
    isInFlight: inState('sending') > 0,
    lastAttemptAt: iso(destination.lastAttemptAt),
    nextAttemptAt: condition === 'probing' && trouble?.probeAt ? iso(Math.max(trouble.probeAt, trouble.trialAt)) : null,
    oldestPendingAt: waitingSince.length > 0 ? iso(Math.min(...waitingSince)) : null,
    resumable: inState('refused'),
    resendable: sum(counts, (it) => it.state === 'unconfirmed' && !it.isMismatch && approved.has(it.projectId)),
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
