import type { Transaction } from '../../db/connection.ts'
import { lockDestination, updateDestination } from '../../db/exporters/destinations.ts'
import { addEntries, type Entry, firstEntries, takeEntries } from '../../db/exporters/outbox.ts'
import type { Confirmation } from '../../protocol/exporters/contract.ts'
import { firstItems, resultsByEntry, splitByResult } from '../outbox/entries.ts'
import { observationsAsSent } from '../outbox/observations.ts'
import { advance, type ItemEvent, notFoundEvent } from '../outbox/states.ts'
import { type Job, leaseEnd, record } from './job.ts'

/** The states are read in this order: the owner waits for a resend, and unconfirmed items are the likeliest to be lost. */
export const readStates = ['resending', 'unconfirmed', 'accepted', 'missing'] as const

const pauseAfterFailureMs = 15_000
/** How many items one step marks as unreadable, if the exporter cannot read back. */
const unreadableAtOnce = 5000

/** Reads back the items that are due, as many as one call takes. */
export async function readSome(job: Job): Promise<void> {
  const { runner } = job
  const picked = await job.sql.begin((tx) => pick(tx, job))
  if (!picked) return
  const { destination, entries, observations } = picked
  const answers = runner.canRead ? await runner.confirm(observations) : observations.map(() => null)

  const now = job.now()
  const pauseMs = runner.canRead ? Math.max(runner.readPauseMs(answers.length), ...answers.map(pauseAfter)) : 0
  const failed = answers.find((answer) => answer?.lookupFailed)
  const answersById = resultsByEntry(entries, answers)
  await record(job, async (tx) => {
    const current = await lockDestination(tx, destination.id)
    // An entry whose state the owner changed during the read is left for the next read.
    const taking = readStates.map((state) =>
      takeEntries(
        tx,
        entries.filter((it) => it.state === state),
        state,
      ),
    )
    let hasResolvedUnconfirmed = false
    const read = (await Promise.all(taking)).flat().flatMap((entry) => {
      const own = answersById.get(entry.id) ?? []
      hasResolvedUnconfirmed ||= entry.state === 'unconfirmed' && own.every((answer) => answer?.status === 'present')
      const parts = splitByResult(entry, own).flatMap(([part, answer]) => advance(part, eventOf(part, answer), now))
      return [...parts, ...firstItems([entry], own.length).rest]
    })
    await addEntries(tx, read)
    if (current?.revision !== destination.revision) return
    // If the sends that ended uncertain did arrive, the destination works, and waiting longer would protect nothing.
    const endsBackoff = hasResolvedUnconfirmed && current.backoff?.uncertainSends && !current.backoff.isPaused
    await updateDestination(tx, destination.id, {
      nextReadAt: new Date(now.getTime() + pauseMs),
      readProblem: failed ? (failed.code ?? 'lookup_failed') : null,
      backoff: endsBackoff ? null : current.backoff,
    })
  })
}

function eventOf(entry: Entry, answer: Confirmation | null): ItemEvent {
  if (!answer) return 'cannot_read'
  if (answer.status === 'not_found_yet') return answer.lookupFailed ? 'read_failed' : notFoundEvent(entry)
  return answer.status === 'present' ? 'found' : 'mismatch'
}

function pauseAfter(answer: Confirmation | null): number {
  return answer?.retryAfterMs ?? (answer?.lookupFailed ? pauseAfterFailureMs : 0)
}

async function pick(tx: Transaction, job: Job) {
  const { runner } = job
  const now = job.now()
  const destination = await lockDestination(tx, job.destinationId)
  if (!destination || !runner.serves(destination) || (destination.nextReadAt ?? now) > now) return undefined
  const { targetId } = destination
  const limit = runner.canRead ? runner.readLimit : unreadableAtOnce
  const lines = await Promise.all(readStates.map((state) => firstEntries(tx, { targetId, state, dueBy: now }, limit)))
  const entries = firstItems(lines.flat(), limit).taken
  if (entries.length === 0) return undefined
  // The read limit belongs to the destination, so other sidecars must wait too.
  await updateDestination(tx, destination.id, { nextReadAt: leaseEnd(job) })
  return { destination, entries, observations: await observationsAsSent(tx, destination, entries) }
}
