// What the sidecar keeps about delivery, and the server reads. Only exporters/outbox/states.ts changes a state.

export const itemStates = [
  // The item is not final: a turn's total may still replace it, or a later line of its transcript may raise it.
  'held',
  // The item is such a total or such a raise, and came after what it replaces had been queued. It is never sent.
  'late',
  'pending',
  // The item is in a call. This is committed before the call starts, so that a crash cannot send it twice.
  'sending',
  'accepted',
  // The item was accepted, but read-backs have failed to find it for minutes.
  'missing',
  // The item may or may not have arrived.
  'unconfirmed',
  // The owner has ordered a resend, and the item waits for one more read-back.
  'resending',
  'confirmed',
  // The destination refused the credentials or the address, and the item waits for it to be resumed.
  'refused',
  'rejected',
] as const

/** What is known of one item at one target. */
export type ItemState = (typeof itemStates)[number]

export interface Names {
  projectName: string
  personName: string
}

/** What pricing added to an entry's items when they were sent. `usd` is by place, and lacks what needed no price. */
export interface Costs {
  usd: Record<number, number>
  isBySubscription: boolean
}

/** Each value is the last block that the device of that id sent before its history was cleared on the laptop. */
export type ClearedBlocks = Record<string, number>

/** How a destination is retried after a failure. Times are milliseconds since 1970. */
export interface Backoff {
  code: string
  /** Nothing is tried until the owner resumes the destination. */
  isPaused: boolean
  /** How many sends and probes have failed since the last success. */
  failures: number
  /** How many of those sends ended uncertain. */
  uncertainSends: number
  /** Whether the last probe failed. */
  isDown: boolean
  /** When to probe next. It is null once a probe has passed and one item may go as a trial. */
  probeAt: number | null
  /** No item goes before this time. */
  trialAt: number
}

interface Resendable {
  state: ItemState
  code: string | null
  isCleared: boolean
}

/** Whether an item may be lost, and may go again. One that reads back with other values is not lost. */
export function isUnresolved({ state, code, isCleared }: Resendable): boolean {
  return ['unconfirmed', 'missing', 'resending'].includes(state) && code !== 'mismatch' && !isCleared
}
