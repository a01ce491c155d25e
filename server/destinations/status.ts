import { type DestinationRow, findDestination, listDestinations } from '../../db/exporters/destinations.ts'
import { hasSidecar } from '../../db/exporters/sidecar.ts'
import { countItems, type ItemCount, latestResults, listConsent } from '../../db/exporters/status.ts'
import { Refusal } from '../../protocol/errors.ts'
import { unsentOf } from '../../protocol/exporters/affected.ts'
import type { Destination } from '../../protocol/exporters/console.ts'
import { type ItemState, isUnresolved } from '../../protocol/exporters/outbox.ts'
import type { ExportStore } from '../context.ts'
import { affectedOf, concernsOf, conditionOf, shownAs, shownCounts, sum } from './counts.ts'

export const noSuchDestination = (): Refusal => new Refusal('not_found', 'There is no such destination.')

/** A page cannot wait longer than this for a long history to be counted. */
const pagePatienceMs = 300

export async function listStatuses(store: ExportStore, countForMs?: number): Promise<Destination[]> {
  const statuses: Destination[] = []
  // They are read one by one, so that many destinations leave connections for other requests.
  for (const { id } of await listDestinations(store.sql)) statuses.push(await statusOf(store, id, countForMs))
  return statuses
}

/** Reads one snapshot and writes nothing. Rows that no sidecar has queued yet are counted as if one had. */
export function statusOf({ sql, now, outbox }: ExportStore, id: string, forMs = pagePatienceMs): Promise<Destination> {
  return sql.begin('isolation level repeatable read read only', async (tx) => {
    const destination = await findDestination(tx, id)
    if (!destination) throw noSuchDestination()
    const [queued, latest, projects, isServed] = await Promise.all([
      countItems(tx, destination),
      latestResults(tx, destination.targetId),
      listConsent(tx, id),
      hasSidecar(tx, now()),
    ])
    const unqueued = await outbox.countUnqueued(tx, id, now(), { forMs })
    const counts = [...queued, ...unqueued.counts]
    const byProject = new Map(projects.map((project) => [project.id, [] as ItemCount[]]))
    for (const count of counts) byProject.get(count.projectId)?.push(count)
    const approved = projects.filter(({ isApproved }) => isApproved)
    const ofApproved = approved.flatMap((project) => byProject.get(project.id) ?? [])

    return {
      ...settingsOf(destination),
      ...deliveryOf(destination, counts, ofApproved),
      hasSidecar: isServed,
      isQueueing: !unqueued.isComplete,
      latest: latest.map((it) => ({ ...it, at: it.at.toISOString(), state: shownAs[it.state] ?? 'pending' })),
      projects: projects.map((it) => {
        const own = byProject.get(it.id) ?? []
        const affected = affectedOf(it.isApproved ? own : [])
        return { ...it, since: iso(it.since), ...shownCounts(own), affected, unsent: unsentOf(affected) }
      }),
      notExported: projects.length - approved.length,
    }
  })
}

function settingsOf(destination: DestinationRow) {
  const { id, name, exporterId, endpoint, externalProject, sendNames, savedKeys, exporter } = destination
  const { hints = {}, canReadBack = null, credentials: fields = [] } = exporter ?? {}
  const credentials = fields.map((field) => ({ ...field, isSaved: savedKeys.includes(field.key) }))
  return { id, name, exporterId, hints, canReadBack, endpoint, externalProject, sendNames, credentials }
}

function deliveryOf(destination: DestinationRow, counts: ItemCount[], ofApproved: ItemCount[]) {
  const { backoff, readProblem, lastAttemptAt } = destination
  const inState = (wanted: ItemState): number => sum(counts, ({ state }) => state === wanted)
  const shown = shownCounts(counts)
  const affected = affectedOf(ofApproved)
  const concerns = concernsOf(ofApproved, readProblem)
  const { condition, problem } = conditionOf(destination, shown.pending)
  const waitingSince = counts.filter(({ state }) => shownAs[state] === 'pending').map(({ queuedAt }) => +queuedAt)
  return {
    ...shown,
    condition: condition === 'delivering' && concerns.length > 0 ? ('needs_attention' as const) : condition,
    problem,
    concerns,
    isInFlight: inState('sending') > 0,
    lastAttemptAt: iso(lastAttemptAt),
    nextAttemptAt: condition === 'probing' && backoff?.probeAt ? iso(Math.max(backoff.probeAt, backoff.trialAt)) : null,
    oldestPendingAt: waitingSince.length > 0 ? iso(waitingSince.reduce((a, b) => Math.min(a, b))) : null,
    affected,
    unsent: unsentOf(affected),
    resumable: inState('refused'),
    resendable: sum(ofApproved, (it) => isUnresolved(it) && it.state !== 'resending'),
    resending: inState('resending'),
    mismatched: sum(counts, ({ code }) => code === 'mismatch'),
    held: inState('held'),
    lateTotals: inState('late'),
  }
}

function iso(time: Date | number | null): string | null {
  return time === null ? null : new Date(time).toISOString()
}
