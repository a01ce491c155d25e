import type { SignIn } from './console.ts'

/** The actions that the audit list records, grouped by the topics of the console's filter. */
export const auditActions = {
  access: {
    signed_in: 'Signed in',
    signed_out: 'Signed out',
    sign_in_ended: 'Ended a sign-in',
    sign_in_link_made: 'Made a sign-in link',
    invited: 'Made an invite',
    link_withdrawn: 'Withdrew a link',
    device_connected: 'Connected a laptop',
    device_renamed: 'Renamed a laptop',
    device_revoked: 'Revoked a laptop',
    devices_confirmed: 'Confirmed the laptops',
    connect_code_confirmed: "Confirmed a laptop's code",
    person_added: 'Added a person',
    person_role_changed: "Changed a person's role",
    person_email_changed: "Changed a person's email",
    token_created: 'Made a token',
    token_revoked: 'Revoked a token',
    person_renamed: 'Renamed a person',
    person_removed: 'Removed a person',
  },
  exports: {
    exporter_approved: 'Approved an exporter',
    exporter_removed: 'Removed an exporter',
    sidecar_rekeyed: "Replaced the sidecar's key",
    destination_added: 'Added a destination',
    destination_moved: "Changed a destination's address",
    destination_revoked: 'Revoked a destination',
    destination_resumed: 'Resumed a destination',
    credentials_saved: 'Saved credentials',
    name_sharing_changed: 'Changed the sending of names',
    projects_approved: 'Approved projects for export',
    projects_withdrawn: 'Withdrew projects from export',
    resend_ordered: 'Ordered a resend',
    concerns_dismissed: "Dismissed a destination's warnings",
  },
  spaces: {
    space_frozen: 'Froze a space',
    space_unfrozen: 'Unfroze a space',
    space_links_revoked: 'Revoked links of a space',
    space_deleted: 'Deleted a space',
    announcement_started: 'Had a Plan announced',
    announcement_ended: "Ended a Plan's announcements",
  },
  data: {
    project_renamed: 'Renamed a project',
    project_cleared: 'Cleared a project',
    budget_set: 'Set a budget',
    budget_removed: 'Removed a budget',
    channel_added: 'Added a channel',
    channel_removed: 'Removed a channel',
    price_set: 'Set a price',
    price_unset: 'Removed a price',
    subscription_set: 'Marked a subscription',
    subscription_unset: 'Removed a subscription',
    backed_up: 'Took a backup',
    restored: 'Restored a backup',
    imported: 'Imported Plans',
  },
} as const

export type AuditTopic = keyof typeof auditActions
export type AuditAction = { [Topic in AuditTopic]: keyof (typeof auditActions)[Topic] }[AuditTopic]

export interface Actor {
  channel: 'console' | 'command' | 'laptop'
  /** The actor's name at that time: a person, a role, or an account on the server's machine. */
  name: string
  /** The network address that the request came from. A command has none. */
  address: string | null
}

/** Sign-ins without a person are told apart by the start of their id. */
export function signInLabel({ id, role, person }: Pick<SignIn, 'id' | 'role' | 'person'>): string {
  return person?.name ?? `${role === 'owner' ? 'Owner' : 'Viewer'} ${id.slice(0, 4)}`
}

export interface AuditEntry extends Actor {
  id: string
  at: string
  action: AuditAction
  /** The thing that was acted on, in words. */
  subject: string
}

/** One page of the audit list, newest entry first. */
export interface AuditPage {
  entries: AuditEntry[]
  hasOlder: boolean
}

export const entriesPerPage = 50
/** The limit holds for each channel, so that a busy laptop cannot push out what an owner did. */
export const entriesKeptPerChannel = 100_000
