/** The state of an item at a target, and what its `dueAt` is in that state. */
export type ItemState =
  /** Usage that a total may yet replace. Due once its laptop has read this far. */
  | 'held'
  /** A total whose parts had gone already. It is never sent. */
  | 'late'
  /** Its place in the line. */
  | 'pending'
  /** The fence. When it is due, its sidecar is taken for lost. */
  | 'sending'
  /** These three are due for a read-back. `resending` becomes pending if that finds nothing. */
  | 'accepted'
  | 'unconfirmed'
  | 'resending'
  | 'confirmed'
  /** Rejected until the destination resumes. */
  | 'refused'
  | 'rejected'

export interface Names {
  projectName: string
  personName: string
}

/**
 * Rows of one stored block that are in the same state at one target. A row is in one parcel at most for each target,
 * and a parcel that may have been sent is never deleted: that is what keeps a row from going twice.
 */
export interface Parcel {
  targetId: number
  projectId: string
  /** Null after a clear: only the fence is left. */
  ledger: number | null
  block: number
  /** Indexes into the block's rows. */
  places: number[]
  state: ItemState
  code: string | null
  queuedAt: Date
  changedAt: Date
  dueAt: Date | null
  /** Read-backs that found nothing. */
  reads: number
  /** An earlier call may have stored it. */
  wasSent: boolean
  /** It is half of a batch that was refused, and goes by itself. */
  isSuspect: boolean
  /** While sending: the target where it waits if it is not taken. Null if consent has ended meanwhile. */
  returnsTo: number | null
  /** As they were sent. */
  names: Names | null
}

export type StoredParcel = Parcel & { id: number }

/** A destination's state after a failure. Times are milliseconds since 1970. */
export interface Trouble {
  code: string
  isPaused: boolean
  /** Failed sends and probes since the last success. */
  failures: number
  /** Those sends that ended uncertain. */
  doubts: number
  /** The last probe failed. */
  isDown: boolean
  /** Null once a probe has passed and one item may go. */
  probeAt: number | null
  /** No item goes before. */
  trialAt: number
}
