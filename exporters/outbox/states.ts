// The one state table of delivery. Every change of an item's state goes through `advance`.
// docs/exporters.md draws the table, and a test keeps the two alike.
import type { Entry } from '../../db/exporters/outbox.ts'
import type { ItemState } from '../../protocol/exporters/outbox.ts'

export type ItemEvent =
  // The queue has judged a stored row.
  | 'ready'
  | 'not_final'
  | 'too_late'
  | 'superseded'
  // A send has begun or ended.
  | 'call_started'
  | 'accepted'
  | 'uncertain'
  | 'retryable'
  | 'needs_correction'
  | 'permanent'
  | 'batch_refused'
  // A read-back has ended.
  | 'found'
  | 'mismatch'
  | 'not_found'
  | 'still_not_found'
  | 'read_failed'
  | 'cannot_read'
  // The owner has acted.
  | 'resumed'
  | 'resend_ordered'
  | 'resend_forced'
  | 'consent_ended'
  | 'resend_cancelled'
  | 'restored'

/** A `stored` row is not in the outbox. An item goes back to that only if it is safe to queue it again. */
export type State = ItemState | 'stored'

const judged = {
  ready: 'pending',
  not_final: 'held',
  too_late: 'late',
  superseded: 'stored',
  restored: 'unconfirmed',
} as const

const waiting = { consent_ended: 'stored', resend_cancelled: 'unconfirmed', restored: 'unconfirmed' } as const

/** The outcomes of a read-back that leave an item in its state, unless it is found. */
const readIn = (state: ItemState) =>
  ({ found: 'confirmed', mismatch: state, not_found: state, read_failed: state, cannot_read: state }) as const

const resendable = { resend_ordered: 'resending', resend_forced: 'pending' } as const

export const transitions: Record<State, Partial<Record<ItemEvent, State>>> = {
  stored: judged,
  held: { ...judged, consent_ended: 'stored' },
  late: { consent_ended: 'stored' },
  pending: { ...waiting, call_started: 'sending' },
  sending: {
    accepted: 'accepted',
    uncertain: 'unconfirmed',
    retryable: 'pending',
    batch_refused: 'pending',
    needs_correction: 'refused',
    permanent: 'rejected',
    restored: 'unconfirmed',
  },
  refused: { ...waiting, resumed: 'pending' },
  rejected: {},
  accepted: { ...readIn('accepted'), still_not_found: 'missing' },
  missing: { ...readIn('missing'), ...resendable, mismatch: 'accepted' },
  unconfirmed: { ...readIn('unconfirmed'), ...resendable, consent_ended: 'stored' },
  resending: {
    ...waiting,
    found: 'confirmed',
    mismatch: 'unconfirmed',
    not_found: 'pending',
    read_failed: 'resending',
    cannot_read: 'pending',
    resend_forced: 'pending',
  },
  confirmed: {},
}

const firstReadMs = 2000
const longestBetweenReads = 3_600_000
/** With gaps that double from the first to the longest, this read comes a day after the send. */
const lastRead = 34
/** This read comes four minutes after the send, by when a healthy destination shows what it has taken. */
const readsUntilMissing = 7

/** The code of an item that only a restore has made unconfirmed. */
export const maybeSent = 'maybe_sent'

export type Unqueued = Omit<Entry, 'state'> & { state: 'stored' }

/**
 * Returns the entry after the event, or nothing if the entry leaves the outbox. `details` are what only the caller
 * knows, such as a result's code.
 */
export function advance(entry: Entry | Unqueued, event: ItemEvent, now: Date, details?: Partial<Entry>): Entry[] {
  const state = transitions[entry.state][event]
  if (!state) throw new Error(`An item that is ${entry.state} cannot take the event ${event}.`)
  if (state === 'stored') return []
  const changedAt = state === entry.state && event !== 'mismatch' ? entry.changedAt : now
  const next = { ...entry, changedAt, ...effectsOf(event, state, entry.reads, now), ...details, state }
  // Consent that ended during a call takes effect now that the call's result is known.
  return next.isWithdrawn ? endConsent({ ...next, isWithdrawn: false }, now) : [next]
}

function effectsOf(event: ItemEvent, state: ItemState, reads: number, now: Date): Partial<Entry> {
  switch (event) {
    case 'accepted':
    case 'uncertain':
      return { wasSent: true, isSuspect: false, reads: 0, dueAt: nextRead(0, now) }
    case 'restored':
      return { wasSent: true, isSuspect: false, reads: 0, dueAt: now, code: maybeSent }
    // The item goes to the end of the line, so that one which is always put off holds up no other.
    case 'retryable':
    case 'batch_refused':
      return { isSuspect: event === 'batch_refused', dueAt: now }
    case 'needs_correction':
    case 'permanent':
    case 'too_late':
      return { isSuspect: false, dueAt: null }
    case 'found':
      return { code: 'read_back', dueAt: null, costs: null }
    case 'mismatch':
      return { code: 'mismatch', dueAt: null }
    case 'still_not_found':
      return { code: 'not_found', reads: reads + 1, dueAt: nextRead(reads + 1, now) }
    case 'not_found':
    case 'cannot_read':
    case 'resend_forced':
      if (state === 'pending') return { queuedAt: now, dueAt: now }
      return event === 'not_found' ? { reads: reads + 1, dueAt: nextRead(reads + 1, now) } : { dueAt: null }
    default:
      return { dueAt: now }
  }
}

function nextRead(reads: number, now: Date): Date | null {
  return reads < lastRead ? new Date(now.getTime() + Math.min(firstReadMs * 2 ** reads, longestBetweenReads)) : null
}

/** Returns the event for a read-back that worked and did not find the entry's items. */
export function notFoundEvent({ state, reads }: Entry): ItemEvent {
  return state === 'accepted' && reads + 1 >= readsUntilMissing ? 'still_not_found' : 'not_found'
}

/** Drops the items that never went, and keeps those that may have arrived from going again. */
export function endConsent(entry: Entry, now: Date): Entry[] {
  if (entry.state === 'sending') return [{ ...entry, isWithdrawn: true }]
  // After a restore we cannot tell whether these items were sent. If they are queued again, they start as unconfirmed.
  const event = !entry.wasSent || entry.code === maybeSent ? 'consent_ended' : 'resend_cancelled'
  return transitions[entry.state][event] ? advance(entry, event, now) : [entry]
}

/** Lists the states in which the event can happen. */
export function statesBefore(event: ItemEvent): ItemState[] {
  return Object.keys(transitions).filter(
    (state): state is ItemState => state !== 'stored' && event in transitions[state as State],
  )
}
