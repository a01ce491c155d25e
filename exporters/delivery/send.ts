// A send marks its items, calls the exporter and records the results. A destination has one send in flight at most,
// however many sidecars there are.
import type { Sql, Transaction } from '../../db/connection.ts'
import { rewindQueueCursor } from '../../db/exporters/approvals.ts'
import { type DestinationRow, lockDestination, updateDestination } from '../../db/exporters/destinations.ts'
import {
  addEntries,
  dueTimes,
  type Entry,
  firstEntries,
  type StoredEntry,
  takeEntries,
} from '../../db/exporters/outbox.ts'
import type { DeliveryResult } from '../../protocol/exporters/contract.ts'
import { changeEntries, countItemsIn, firstItems, halves, resultsByEntry, splitByResult } from '../outbox/entries.ts'
import { observationsToSend } from '../outbox/observations.ts'
import { advance } from '../outbox/states.ts'
import { afterSend, allowance, codeOf } from './backoff.ts'
import { type Job, leaseEnd, record } from './job.ts'

interface Batch {
  destination: DestinationRow
  entries: StoredEntry[]
  observations: Buffer[]
}

/** Sends up to `window` items, and returns how many it sent. */
export async function sendSome(job: Job, window: number): Promise<number> {
  const batch = await job.sql.begin((tx) => startCall(tx, job, window))
  if (!batch) return 0
  const { destination, entries, observations } = batch
  const results = await job.runner.deliver(observations)

  const now = job.now()
  const backoff = afterSend(destination.backoff, results, now.getTime())
  const resultsById = resultsByEntry(entries, results)
  await record(job, async (tx) => {
    const current = await lockDestination(tx, destination.id)
    const isSameRevision = current?.revision === destination.revision
    const settled: Entry[] = []
    // The entries are read again, because consent may have ended during the call.
    for (const entry of await takeEntries(tx, entries, 'sending')) {
      const parts = splitByResult(entry, resultsById.get(entry.id) ?? [])
      const kept = parts.flatMap(([part, result]) => afterDelivery(part, result, job.runner.canRead, now))
      // Consent may have been given again since, while the queue took the dropped items to be on their way.
      if (countItemsIn(kept) < entry.places.length) await rewindQueueCursor(tx, entry)
      // The owner may already have corrected what this call was refused for.
      settled.push(
        ...kept.flatMap((it) => (it.state === 'refused' && !isSameRevision ? advance(it, 'resumed', now) : it)),
      )
    }
    await addEntries(tx, settled)
    if (isSameRevision && (backoff || current.backoff)) await updateDestination(tx, destination.id, { backoff })
  })
  if (backoff && backoff.code !== destination.backoff?.code) {
    job.log.warn({ destination: destination.name, code: backoff.code }, 'A delivery failed')
  } else if (!backoff && destination.backoff) {
    job.log.info({ destination: destination.name }, 'Delivering again')
  }
  return results.length
}

function afterDelivery(entry: Entry, result: DeliveryResult, canRead: boolean, now: Date): Entry[] {
  const code = codeOf(result)
  if (result.outcome !== 'not_accepted')
    return advance(entry, result.outcome, now, canRead ? { code } : { code, dueAt: null })
  if (result.retry !== 'permanent' || !result.asGroup) return advance(entry, result.retry, now, { code })
  // The group is offered again in halves, until the item at fault stands alone.
  return halves(entry).flatMap((half) => advance(half, 'batch_refused', now))
}

/** Marks the next items as being sent. It holds the lock that a revoke or a clear takes, so no call starts after one. */
async function startCall(tx: Transaction, job: Job, window: number): Promise<Batch | undefined> {
  const destination = await lockDestination(tx, job.destinationId)
  if (!destination || !job.runner.serves(destination)) return undefined
  const { targetId } = destination
  const items = allowance(destination.backoff, window)
  const [[otherCallEndsAt], line] = await Promise.all([
    dueTimes(tx, targetId, ['sending']),
    firstEntries(tx, { targetId, state: 'pending', dueBy: null }, items),
  ])
  const suspect = line.findIndex(({ isSuspect }) => isSuspect)
  const { taken, rest } = firstItems(suspect < 0 ? line : line.slice(0, Math.max(suspect, 1)), items)
  if (Number.isFinite(otherCallEndsAt) || taken.length === 0) return undefined

  const now = job.now()
  const { entries, observations } = await observationsToSend(tx, destination, taken)
  // Only a read-back needs the costs again.
  const details = { dueAt: leaseEnd(job), ...(!job.runner.canRead && { costs: null }) }
  const sending = entries.flatMap((it) => advance(it, 'call_started', now, details))
  const [, ids] = await Promise.all([
    takeEntries(tx, taken, 'pending'),
    addEntries(tx, [...sending, ...rest]),
    updateDestination(tx, destination.id, { lastAttemptAt: now }),
  ])
  return { destination, observations, entries: sending.map((entry, index) => ({ ...entry, id: ids[index] as number })) }
}

/** Gives up on the calls whose sidecar has not recorded a result in time. Their items may have arrived. */
export async function abandonLostCalls(sql: Sql, targetId: number, now: Date, destinationId?: string): Promise<void> {
  await sql.begin(async (tx) => {
    if (destinationId) await lockDestination(tx, destinationId)
    await changeEntries(tx, { targetId, states: ['sending'], dueBy: now }, (entry) =>
      advance(entry, 'uncertain', now, { code: 'process_lost' }),
    )
  })
}
