// The console's API for exports, under `/api/console`, for owners only. Times are ISO strings. A refusal is an
// `ErrorReply` whose message can be shown as it is. No reply holds a credential.
import * as v from 'valibot'
import { counted } from '../counted.ts'
import { Id, Name } from '../team/names.ts'
import type { Named } from '../usage/report.ts'
import type { CheckResult, CredentialField } from './contract.ts'

const flag = v.optional(v.boolean('must be true or false'), false)
const ProjectIds = v.optional(v.array(Id, 'must be an array'), [])

/** By declared key. Spaces around a pasted value go. */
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
  /** Without them, a destination whose exporter declares some waits until they are saved. */
  credentials: v.optional(Credentials, {}),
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

/** Projects in neither list stay as they are. Approving one again with `includeHistory` adds its history. */
export const Approvals = v.object({ approve: ProjectIds, withdraw: ProjectIds, ...consent })
export type Approvals = v.InferOutput<typeof Approvals>

/** Replaces the whole set, and resumes. */
export const NewCredentials = v.object({ credentials: Credentials })

/** With `carryOver`, the `unsent` items go to the new address. Without, they are dropped and consent starts now. */
export const AddressChange = v.object({ ...address, carryOver: flag })
export type AddressChange = v.InferOutput<typeof AddressChange>

export const NameSharing = v.object({ sendNames: v.boolean('must be true or false') })

export interface InstalledExporter {
  id: string
  version: string
  /** `bundled`, or what was given to `exporters install`. */
  source: string
  digest: string
  approvedAt: string
  credentials: CredentialField[]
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
  isApproved: boolean
  /** Rows from before this time stay here. Null with history, and if it is not approved. */
  since: string | null
  /** Its laptop's wld exports it by itself. */
  exportedByWld: boolean
  /** What withdrawing it would drop. */
  unsent: number
}

export interface Destination extends Named, Counts {
  exporterId: string
  endpoint: string
  externalProject: string
  sendNames: boolean
  /** The exporter's fields. Empty if it declares none, or has been removed. */
  credentials: (CredentialField & { isSaved: boolean })[]
  /** `probing`: after a failure, until a send works again. `paused`: until credentials are saved, or it is resumed. */
  condition: 'delivering' | 'probing' | 'paused'
  /** Why it is not delivering, for `explainCode`. */
  problem: string | null
  hasSidecar: boolean
  /** A long history is still being read, so there are more items than the counts hold. */
  isQueueing: boolean
  isInFlight: boolean
  lastAttemptAt: string | null
  /** While probing: no item goes before this time. */
  nextAttemptAt: string | null
  /** Since when the longest-waiting item has been queued. */
  oldestPendingAt: string | null
  /** What a change or revoke would drop, or carry over: the pending items, and the rejected ones that can resume. */
  unsent: number
  /** Rejected items that a resume sends again. */
  resumable: number
  /** Unconfirmed items that a resend would read back, and send again if they are not found. */
  resendable: number
  /** Accepted or unconfirmed items that read back with other values. */
  mismatched: number
  /** Usage rows that wait for their turn's total or finish. They are in no state yet. */
  held: number
  /** Totals that came after the rows that they sum had gone. They are not sent. */
  lateTotals: number
  /** Newest first, ten at most. */
  latest: { at: string; state: keyof Counts; code: string; count: number }[]
  /** Every Project, approved or not. */
  projects: ProjectDelivery[]
  /** How many of them are not approved. */
  notExported: number
}

/** A call that was in flight cannot be recalled. */
export interface Stopped {
  dropped: number
  wasInFlight: boolean
}

/** `checked` is false if the package has no `check`, so that only a connection was made. */
export type TestResult = CheckResult & { checked: boolean }

type Call<Reply, Schema extends v.GenericSchema | undefined = undefined> = {
  body: Schema extends v.GenericSchema ? v.InferInput<Schema> : undefined
  reply: Reply
}

export interface ExportsApi {
  'GET /exporters': Call<{ exporters: InstalledExporter[]; hasSidecar: boolean; projectsExportedByWld: string[] }>
  'GET /destinations': Call<{ destinations: Destination[] }>
  'GET /destinations/:id': Call<Destination>
  /** 409 if the name, or the endpoint with that external project, is taken. */
  'POST /destinations': Call<{ id: string }, typeof NewDestination>
  'POST /destinations/:id/projects': Call<Stopped, typeof Approvals>
  'POST /destinations/:id/credentials': Call<{ resumed: number }, typeof NewCredentials>
  'POST /destinations/:id/names': Call<{ done: true }, typeof NameSharing>
  'POST /destinations/:id/change': Call<Stopped & { carried: number }, typeof AddressChange>
  'POST /destinations/:id/revoke': Call<Stopped>
  /** Waits for the sidecar, up to about a minute. */
  'POST /destinations/:id/test': Call<TestResult>
  'POST /destinations/:id/resend': Call<{ resending: number }>
  /** Also ends the wait between probes. */
  'POST /destinations/:id/resume': Call<{ resumed: number }>
}

export const switchOverWarning =
  "wld already exports this project from its laptop. If both send to one place, everything is counted twice. First remove the project from wld's destination (Usage, Settings), then approve it here, without history."

export const resendWarning =
  'Each item is read back once more, and sent again if it is not found. That does not prove that it was lost: if it is only late, the destination counts it twice.'

export const restoreAdvice =
  'Check that the approved projects are still the right ones, and that the old server has stopped. Then resume: new items go, and the unconfirmed ones are read back. Those that are not found go only when you resend them.'

/** For a restored destination without a sidecar. */
export const otherKeyAdvice =
  'On a new machine, it starts only with the old sidecar-key.json. If that is lost, run "planhouse exporters rekey" and save the credentials again.'

export function inFlightNotice(wasInFlight: boolean): string {
  return wasInFlight
    ? 'A call to a destination was in flight, and cannot be recalled.'
    : 'No call to a destination was in flight.'
}

export function describeStop({ dropped, wasInFlight }: Stopped): string {
  return `Dropped ${counted(dropped, 'pending item')}. ${inFlightNotice(wasInFlight)}`
}

export function describeResend(items: number, { condition }: Pick<Destination, 'condition'>): string {
  const when = condition === 'paused' ? 'Once the destination is resumed, the' : 'The'
  return `${when} sidecar will read back ${counted(items, 'item')}, and send what it does not find.`
}

/** `unsent` is the destination's count, or that of some of its Projects. */
export function dropWarning({ unsent, isQueueing }: Pick<Destination, 'unsent' | 'isQueueing'>): string {
  if (isQueueing) return `This drops ${counted(unsent, 'pending item')}, and the history that is not counted yet.`
  return unsent === 0 ? 'No item is waiting to be sent.' : `This drops ${counted(unsent, 'pending item')}.`
}

/** Whether approving this Project would send rows that wld may send too. */
export function isSwitchOver(
  { exportedByWld, isApproved, since }: { exportedByWld: boolean; isApproved: boolean; since: unknown },
  includeHistory = false,
): boolean {
  return exportedByWld && (!isApproved || (includeHistory && since !== null))
}
