// RunWield's exporter contract 1, and what Planhouse adds to it. Types only, so that a package can build on them.

export type ObservationKind =
  | 'model_usage'
  | 'execution_finished'
  | 'tool_call_finished'
  | 'validation_attempt'
  | 'repair_round_finished'
  | 'publication_confirmed'
  | 'workflow_abandoned'

/** Null means not measured. Only `coverage` is an object. */
export type FieldValue = string | number | boolean | null | Readonly<Record<string, string | null>>

/** One journal row. The id and each reference are an HMAC of 64 hex digits. It reaches a package frozen. */
export interface Observation {
  contract: 1
  kind: ObservationKind
  observationId: string
  occurredAt: string
  ownerRef: string
  projectRef: string
  sessionRef?: string
  planRef?: string
  executionRef?: string
  parentExecutionRef?: string
  attemptRef?: string
  fields: Readonly<Record<string, FieldValue>>
  /** Planhouse adds these two where the owner has turned names on. A read-back gets the names that were sent. */
  projectName?: string
  personName?: string
}

export interface ExportContext {
  endpoint: string
  externalProject: string
  credentials: Readonly<Record<string, string>>
  /** Milliseconds since 1970. A call that has no result by then is ended. */
  deadline: number
}

/** A `code` matches `^[a-z0-9_]{1,64}$`. Those in `codes.ts` are shown in plain words. */
export type DeliveryResult =
  | { outcome: 'accepted' | 'uncertain'; code?: string }
  | {
      outcome: 'not_accepted'
      retry: 'retryable' | 'needs_correction' | 'permanent'
      code?: string
      /** Planhouse neither sends nor checks for this long, an hour at most. */
      retryAfterMs?: number
      /** With `permanent`: several items were refused as one. Planhouse offers them again in halves. */
      asGroup?: boolean
    }

export interface Confirmation {
  status: 'present' | 'not_found_yet' | 'mismatch'
  /** With `not_found_yet`: the read itself failed. Planhouse then resends nothing on the strength of it. */
  lookupFailed?: boolean
  /** Why the read failed, for the owner. */
  code?: string
  /** Planhouse reads nothing for this long, an hour at most. */
  retryAfterMs?: number
}

export type CheckResult =
  /** `project` is the one that the credentials open. */
  | { ok: true; project?: { id: string; name: string } }
  /** Planhouse makes no further call for `retryAfterMs`, an hour at most. */
  | { ok: false; code: string; retryAfterMs?: number; project?: { id: string; name: string } }

export interface Limits {
  /** The most observations for one `deliverBatch`, up to 5,000. A limit in bytes is the package's to keep. */
  deliverBatch: number
  /** The most observations for one `confirmBatch`, up to 1,000. */
  confirmBatch: number
  /** Calls of `confirm` or `confirmBatch` a minute. */
  readsPerMinute: number
}

/**
 * The named exports of a package's entry. wld knows the first two. A batch call resolves to one result for all, or to
 * one for each observation, in order. One `permanent` result for all implies `asGroup`.
 */
export interface Exporter {
  deliver(observation: Observation, context: ExportContext): Promise<DeliveryResult>
  confirm?(observation: Observation, context: ExportContext): Promise<Confirmation>
  deliverBatch?(
    observations: readonly Observation[],
    context: ExportContext,
  ): Promise<DeliveryResult | DeliveryResult[]>
  confirmBatch?(observations: readonly Observation[], context: ExportContext): Promise<Confirmation | Confirmation[]>
  /** Whether a send would work now. It stores nothing. It serves Test connection, and the probes during an outage. */
  check?(context: ExportContext): Promise<CheckResult>
  limits?: Partial<Limits>
}

/** An item of `wld.metricsExporter.credentials` in package.json. */
export interface CredentialField {
  key: string
  label: string
  secret: boolean
}
