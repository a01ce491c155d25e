// The console's API for exports, under `/api/console`, for owners only. Times are ISO strings. A refusal is an
// `ErrorReply` whose message can be shown as it is. No reply holds a credential.
import * as v from 'valibot'
import type { Call, Done } from '../team/calls.ts'
import { Id, Name } from '../team/names.ts'
import type { Named } from '../usage/report.ts'
import type { CheckResult, CredentialField } from './contract.ts'

const flag = v.optional(v.boolean('must be true or false'), false)
const ProjectIds = v.optional(v.array(Id, 'must be an array'), [])

/** The values by their declared keys. Spaces around a pasted value are removed. */
const Credentials = v.record(
  v.string(),
  v.pipe(
    v.string('must be a string'),
    v.trim(),
    v.maxLength(4096, 'must be at most 4096 characters long'),
    v.regex(/^[^\r\n]*$/, 'must be one line'),
  ),
  'must be an object',
)

const credentials = {
  /** If the exporter declares credentials and none is given, the destination waits until some are saved. */
  credentials: v.optional(Credentials, {}),
  /** The owner says that this destination needs none of the credentials that its exporter declares. */
  withoutCredentials: flag,
}

const address = {
  endpoint: v.pipe(v.string('must be a string'), v.trim(), v.maxLength(1000, 'must be at most 1000 characters long')),
  externalProject: v.pipe(
    v.string('must be a string'),
    v.trim(),
    v.nonEmpty('must not be blank'),
    v.maxLength(200, 'must be at most 200 characters long'),
    v.regex(/^\P{Cc}*$/u, 'must be one line'),
  ),
  /** Allows plain HTTP to loopback. */
  localEndpoint: flag,
  ...credentials,
}

const consent = {
  /** Also export what was recorded before now. */
  includeHistory: flag,
  /** The owner has confirmed `switchOverWarning`. Without it, approving a Project that is `exportedByWld` is a 409. */
  switchOver: flag,
}

export const NewDestination = v.object({
  name: Name,
  exporterId: v.string('must be a string'),
  ...address,
  projectIds: ProjectIds,
  ...consent,
  sendNames: flag,
})
export type NewDestination = v.InferOutput<typeof NewDestination>

const count = v.pipe(v.number('must be a number'), v.minValue(0, 'must not be negative'))

/** The items that would be affected if consent ended now. */
const Affected = v.object({
  /** These three kinds were never sent, and are dropped. They include rows that no sidecar has queued yet. */
  pending: count,
  refused: count,
  held: count,
  /** These are dropped if their call fails. */
  inFlight: count,
  /** These may not have arrived, and can no longer be resent. */
  unresolved: count,
})
export type Affected = v.InferOutput<typeof Affected>

/** `agreed` is what the owner was shown. If more is affected by now, nothing changes and the reply is `Grown`. */
export const Ending = v.object({ agreed: v.optional(Affected) })
export type Ending = v.InferOutput<typeof Ending>

/** Projects in neither list stay as they are. Approving one again with `includeHistory` adds its history. */
export const Approvals = v.object({ approve: ProjectIds, withdraw: ProjectIds, ...consent, ...Ending.entries })
export type Approvals = v.InferOutput<typeof Approvals>

/** Replaces the whole set, and resumes. */
export const NewCredentials = v.object(credentials)
export type NewCredentials = v.InferOutput<typeof NewCredentials>

/** The same place keeps every item's state and all consent. At another place, consent starts again now. */
export const AddressChange = v.object({
  ...address,
  place: v.picklist(['same', 'another'], 'must be "same" or "another"'),
  ...Ending.entries,
})
export type AddressChange = v.InferOutput<typeof AddressChange>

/** `agreed` is how many items the owner was shown. If there are more by now, nothing changes and the reply is 409. */
export const ResendOrder = v.object({ withoutReadBack: flag, agreed: v.optional(count) })
export type ResendOrder = v.InferOutput<typeof ResendOrder>

export const NameSharing = v.object({ sendNames: v.boolean('must be true or false') })

/** What a package tells about itself, in the `planhouse` object of its package.json. */
export interface ExporterHints {
  /** The text that invites an owner to use a bundled exporter. */
  summary?: string
  /** The hints beneath these two fields of the console's form. */
  endpoint?: string
  externalProject?: string
  /** A path, such as `/api`, that the exporter ignores in an endpoint, together with all that follows it. */
  apiPath?: string
  /** Whether a destination sends without credentials, and need not be told to. */
  credentialsAreOptional?: boolean
  /** The meanings of the exporter's own codes. */
  codes?: Record<string, string>
}

export interface InstalledExporter {
  id: string
  version: string
  /** `bundled`, or what was given to `exporters install`. */
  source: string
  digest: string
  approvedAt: string
  credentials: CredentialField[]
  hints: ExporterHints
}

/** Each item is in one of these states. One that is being sent counts as pending. */
export interface Counts {
  pending: number
  accepted: number
  confirmed: number
  unconfirmed: number
  rejected: number
}

export interface ProjectDelivery extends Named, Counts {
  person: Named
  source: string
  isApproved: boolean
  /** Rows from before this time stay here. It is null if the history is included, or the Project is not approved. */
  since: string | null
  /** Whether wld on its laptop exports it by itself. */
  exportedByWld: boolean
  /** How many items withdrawing it would drop. */
  unsent: number
  affected: Affected
}

/** Something that the owner should see although sending works. `code` is the most common cause. */
export interface Concern {
  kind: 'unconfirmed' | 'missing' | 'mismatched' | 'rejected' | 'read_back_failing'
  items: number
  code: string | null
}

export interface Destination extends Named, Counts {
  exporterId: string
  hints: ExporterHints
  /** Null if the exporter has not run yet. */
  canReadBack: boolean | null
  endpoint: string
  externalProject: string
  sendNames: boolean
  /** The exporter's fields. The list is empty if it declares none, or has been removed. */
  credentials: (CredentialField & { isSaved: boolean })[]
  /**
   * A destination is `probing` after a failure, until it works again, and `paused` until its owner acts. It
   * `needs_attention` if it sends but has `concerns`.
   */
  condition: 'delivering' | 'needs_attention' | 'probing' | 'paused'
  /** The code of why it is probing or paused, for `explainCode`. */
  problem: string | null
  concerns: Concern[]
  hasSidecar: boolean
  /** Whether a long history is not fully counted, so that there are more items than the counts hold. */
  isQueueing: boolean
  isInFlight: boolean
  lastAttemptAt: string | null
  /** While it is probing, no item goes before this time. */
  nextAttemptAt: string | null
  /** When the longest-waiting item was queued. */
  oldestPendingAt: string | null
  /** How many items a revoke would drop. */
  unsent: number
  affected: Affected
  /** Rejected items that a resume sends again. */
  resumable: number
  /** Unconfirmed or missing items that a resend would read back, and send again if they are not found. */
  resendable: number
  /** Items whose resend has been ordered, and that wait for their read-back. */
  resending: number
  /** Accepted or unconfirmed items that read back with other values. */
  mismatched: number
  /** Rows that are not final yet. They are in none of the `Counts`. */
  held: number
  /** Requests and turns whose usage grew after they had been queued. The growth is not sent. */
  lateTotals: number
  /** The last ten results, newest first. */
  latest: { at: string; state: keyof Counts; code: string; count: number }[]
  /** Every Project, approved or not. */
  projects: ProjectDelivery[]
  /** How many Projects are not approved. */
  notExported: number
}

/** The reply once consent has ended. A call that was in flight cannot be recalled. */
export interface Stopped {
  dropped: number
  wasInFlight: boolean
}

/** The reply if more would be affected than the owner agreed to. */
export interface Grown {
  grown: Affected
}

/** `checked` is false if the package has no `check`, so that only a connection was made. */
export type TestResult = CheckResult & { checked: boolean }

export interface ExportsApi {
  'GET /exporters': Call<{ exporters: InstalledExporter[]; hasSidecar: boolean; projectsExportedByWld: string[] }>
  'GET /destinations': Call<{ destinations: Destination[] }>
  'GET /destinations/:id': Call<Destination>
  /** The reply is 409 if the name, or the endpoint with that external project, is taken. */
  'POST /destinations': Call<{ id: string }, typeof NewDestination>
  'POST /destinations/:id/projects': Call<Stopped | Grown, typeof Approvals>
  'POST /destinations/:id/credentials': Call<{ resumed: number }, typeof NewCredentials>
  'POST /destinations/:id/names': Call<Done, typeof NameSharing>
  'POST /destinations/:id/change': Call<(Stopped & { carried: number }) | Grown, typeof AddressChange>
  'POST /destinations/:id/revoke': Call<Stopped | Grown, typeof Ending>
  /** The call waits for the sidecar, for up to about a minute. */
  'POST /destinations/:id/test': Call<TestResult>
  'POST /destinations/:id/resend': Call<{ resending: number }, typeof ResendOrder>
  'POST /destinations/:id/dismiss': Call<Done>
  /** A resume also ends the wait between probes. */
  'POST /destinations/:id/resume': Call<{ resumed: number }>
}

export const switchOverWarning =
  "wld already exports this project from its laptop. If both send to one place, everything is counted twice. First remove the project from wld's destination (Usage, Settings), then approve it here, without history."

export function inFlightNotice(wasInFlight: boolean): string {
  return wasInFlight
    ? 'A call to a destination was in flight, and cannot be recalled.'
    : 'No call to a destination was in flight.'
}

/** Whether approving this Project would send rows that wld may send too. */
export function isSwitchOver(
  { exportedByWld, isApproved, since }: { exportedByWld: boolean; isApproved: boolean; since: unknown },
  includeHistory = false,
): boolean {
  return exportedByWld && (!isApproved || (includeHistory && since !== null))
}
