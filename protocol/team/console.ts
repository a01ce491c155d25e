// The console's API, under `/api/console`. Times are ISO strings. A refusal is an `ErrorReply`: 401 without a sign-in,
// 403 for a role that is too low.
import * as v from 'valibot'
import type { Named, Report } from '../usage/report.ts'
import type { PlanCost, Run, RunDetail } from '../usage/runs.ts'
import type { Subscription } from '../usage/subscriptions.ts'
import type { JournalState } from '../usage/uploads.ts'
import type { Call, Done } from './calls.ts'
import { Email, Id, Name } from './names.ts'
import { Role, type TeamRole } from './roles.ts'

export { csrfHeader } from './headers.ts'

export const SignInRequest = v.object({ token: v.string('must be a string') })
/** A retry makes the provider ask who is there, so that someone who was refused can choose another account. */
export const ProviderStart = v.object({ isRetry: v.optional(v.boolean('must be true or false'), false) })
/** The secret that `POST /provider/start` gave this tab, and the query that the provider sent it back with. */
export const ProviderReturn = v.object({ verifier: v.string('must be a string'), query: v.string('must be a string') })
/**
 * With a name, the sign-in is that Person's, who is added if new, and it has their role. With a role too, it has that
 * role at most, and the Person has it at least.
 */
export const NewLoginLink = v.pipe(
  v.object({
    role: v.optional(v.picklist(['owner', 'viewer'], 'must be "owner" or "viewer"')),
    personName: v.optional(Name),
  }),
  v.check(({ role, personName }) => Boolean(role ?? personName), 'must name a person or a role'),
)
export const NewPerson = v.object({ name: Name, email: v.optional(Email), role: v.optional(Role) })
export type NewPerson = v.InferOutput<typeof NewPerson>
export const SubscriptionChange = v.object({ source: v.string(), personId: v.nullable(Id), isOn: v.boolean() })
export const RoleChange = v.object({ role: Role })
export const ConnectCode = v.object({ code: v.string('must be a string') })
/**
 * With a name, the laptop joins that Person, who is added if new and returns if removed. Without one, a new Person is
 * named after the laptop's user.
 */
export const NewInvite = v.object({ personName: v.optional(Name) })
export const Rename = v.object({ name: Name })
const trueOrFalse = v.boolean('must be true or false')
/** `freezeSpaces` and `revokeLinks` act on the spaces that the person shared or pushed to. */
export const PersonRemoval = v.object({
  keepHistory: trueOrFalse,
  freezeSpaces: v.optional(trueOrFalse),
  revokeLinks: v.optional(trueOrFalse),
})
export type PersonRemoval = v.InferOutput<typeof PersonRemoval>
export const DevicesConfirming = v.object({ deviceIds: v.array(Id, 'must be an array') })
export const ProjectsClearing = v.object({
  projectIds: v.pipe(v.array(Id, 'must be an array'), v.maxLength(1000, 'must list at most 1000 Projects')),
})

export interface SignIn {
  id: string
  role: Role
  person: Named | null
  createdAt: string
  expiresAt: string
  lastSeenAt: string
  /** The User-Agent header that the browser sent when it signed in. */
  userAgent: string
}

export interface Me {
  signIn: SignIn
  /** The server's public URL. */
  serverUrl: string
  version: string
}

export interface IssuedLink {
  url: string
  expiresAt: string
  /** Whether using the link brings back a person who was removed. */
  isForRemovedPerson: boolean
  /** The role that the link's person has now, if it has a person. */
  personsRole: Role | null
}

/** A link that is neither used nor expired. Its URL is shown only once, when it is made. */
export interface OpenLink {
  id: string
  /** The role of a sign-in link, `person` if it has its person's role, or `device` for an invite. */
  grants: TeamRole | 'person' | 'device'
  person: Named | null
  createdAt: string
  expiresAt: string
}

export interface Device extends Named {
  person: Named
  connectedAt: string
  lastSeenAt: string
  revokedAt: string | null
  /** A restore can make a device wait until the owner confirms it. */
  isWaiting: boolean
  /** The time of the latest row that it has sent. */
  lastRowAt: string | null
  /** This field and the next are null until the device's collector has run. */
  collectorVersion: string | null
  unselectedProjects: number | null
  /** The selected journals, as it last reported them. */
  journals: { name: string; state: JournalState; recording: boolean | null }[]
}

export interface Person extends Named {
  role: Role
  email: string | null
  createdAt: string
  /** The person's devices, including revoked ones. */
  devices: Device[]
}

/** A laptop that waits for its code to be confirmed. */
export interface WaitingLaptop {
  deviceName: string
  address: string
  /** Whether the laptop calls from the same network address as the browser that asks. */
  isSameAddress: boolean
}

/** A read-only token for reports. Its secret is shown only once, when it is made. */
export interface ReportToken extends Named {
  /** The token reads what this person may. Without one, it reads the team's usage. */
  person: Named | null
  createdAt: string
  expiresAt: string
  lastUsedAt: string | null
}

export interface Project extends Named {
  source: string
  person: Named & { isRemoved: boolean }
  rows: number
  lastRowAt: string | null
  clearedAt: string | null
}

export interface ClearResult {
  projectId: string
  /** The name is null if there is no such Project. */
  name: string | null
  /** `hidden` means that the rows are out of every report, and that the server is still deleting them. */
  result: 'cleared' | 'hidden' | 'not_found'
  rows: number
  /** Whether some of its rows were already on their way to a destination, and cannot be recalled. */
  wasInFlight: boolean
}

export interface ConsoleApi {
  /** Anyone may call this. It uses up a sign-in link, and sets the cookie. */
  'POST /sign-in': Call<Me, typeof SignInRequest>
  /** Anyone may call this and the next two. The host is null if no identity provider is set up. */
  'GET /provider': Call<{ host: string | null }>
  'POST /provider/start': Call<{ url: string; verifier: string }, typeof ProviderStart>
  'POST /provider/finish': Call<Me, typeof ProviderReturn>

  // For every role. A member gets only their own usage and Projects.
  'POST /connect-requests/find': Call<WaitingLaptop, typeof ConnectCode>
  'POST /connect-requests/confirm': Call<Done, typeof ConnectCode>
  'GET /me': Call<Me>
  'POST /sign-out': Call<Done>
  /** Takes a `ReportQuery` as its query. */
  'GET /report': Call<Report>
  /** These take a `RunsQuery`, and `/run` also an `id`. */
  'GET /runs': Call<Run[]>
  'GET /run': Call<RunDetail>
  'GET /plans': Call<PlanCost[]>
  /** Takes a Plan's `id`, and answers for all time. Without a sign-in it finds nothing. */
  'GET /plan': Call<{ plan: PlanCost | null; runs: Run[] }>
  'GET /projects': Call<{ projects: Project[] }>

  // For owners.
  'GET /subscriptions': Call<{ subscriptions: Subscription[] }>
  'POST /subscriptions': Call<Done, typeof SubscriptionChange>
  'GET /sign-ins': Call<{ signIns: SignIn[] }>
  'POST /sign-ins/:id/end': Call<Done>
  'GET /links': Call<{ links: OpenLink[] }>
  'POST /links/login': Call<IssuedLink, typeof NewLoginLink>
  'POST /links/invite': Call<IssuedLink, typeof NewInvite>
  'POST /links/:id/withdraw': Call<Done>
  'GET /people': Call<{ people: Person[] }>
  'POST /people': Call<Done, typeof NewPerson>
  'POST /people/:id/role': Call<Done, typeof RoleChange>
  'GET /tokens': Call<{ tokens: ReportToken[] }>
  'POST /tokens/:id/revoke': Call<Done>
  /** Answers 409 if another Person has the name. */
  'POST /people/:id/rename': Call<Done, typeof Rename>
  /** Ends their devices, links, sign-ins and tokens. */
  'POST /people/:id/remove': Call<{ results: ClearResult[] }, typeof PersonRemoval>
  'POST /devices/:id/rename': Call<Done, typeof Rename>
  'POST /devices/:id/revoke': Call<Done>
  /** Confirms devices that wait after a restore. */
  'POST /devices/confirm': Call<{ confirmed: number }, typeof DevicesConfirming>
  'POST /projects/:id/rename': Call<Done, typeof Rename>
  /** Clears all of the Projects or, if it refuses, none. */
  'POST /projects/clear': Call<{ results: ClearResult[] }, typeof ProjectsClearing>
}

export const returningPersonNotice =
  'A person of that name was removed. This link brings them back, with any usage that was kept. For someone else, use another name.'

/** What an owner should know before clearing. */
export const clearingLimits = [
  'A clear removes the rows from this server for good. Rows from before now never come back by upload.',
  'The journals on the laptops stay, and so do backups and anything already exported.',
  'Rows recorded from now on count again, unless the project is deselected on the laptop.',
]
