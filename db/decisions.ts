// The decision record: what was revoked, removed, cleared, deleted, closed, frozen or replaced, and the reversals.
// A restore replays the entries that its backup lacks. An entry holds ids, and never a text or a credential.
import { gt, max, type SQL } from 'drizzle-orm'
import type postgres from 'postgres'
import type { Role } from '../protocol/team/roles.ts'
import type { Queryable, Transaction } from './connection.ts'
import type { ExportDecision } from './exporters/decisions.ts'
import { orm } from './orm.ts'
import { decisions } from './schema/decisions.ts'

/** In every decision, `subject` is the id of the thing that `kind` names first. */
export type PlanDecision = {
  kind:
    | 'space_deleted'
    | 'space_closed'
    | 'space_reopened'
    | 'space_frozen'
    | 'space_unfrozen'
    | 'link_revoked'
    | 'comment_edited'
    | 'comment_deleted'
    | 'request_for_changes_ended'
  subject: string
}

/** A verified request for changes bars a merge, so a restore must not drop it. Its subject is its comment. */
export type RequestForChanges = {
  kind: 'request_for_changes_made'
  subject: string
  spaceId: string
  personId: string
  personName: string
  revision: number
}

export type TeamDecision =
  | {
      kind: 'device_revoked' | 'device_confirmed' | 'person_removed' | 'person_reinstated' | 'provider_released'
      subject: string
    }
  // A restore adds the device and its person again under the same ids, so that later decisions about them apply.
  | { kind: 'device_connected'; subject: string; name: string; isLocal: boolean; personId: string; personName: string }
  // This is all that decides whether a person gets in through the identity provider, and with which role.
  | {
      kind: 'person_changed'
      subject: string
      name: string
      role: Role
      email: string | null
      isSelfAdded: boolean
      identities: { issuer: string; subject: string }[]
    }

export type UsageDecision =
  | { kind: 'project_cleared'; subject: string }
  // A Project must keep its id, because its clears and the ids of its exported items depend on it.
  | { kind: 'project_history_added'; subject: string; name: string; personId: string; history: string; source?: string }

export type NoticeDecision =
  | { kind: 'channel_removed'; subject: string }
  // An announcement has the id of its space.
  | { kind: 'announcement_ended'; subject: string }

export type Decision = PlanDecision | RequestForChanges | TeamDecision | UsageDecision | ExportDecision | NoticeDecision

/**
 * Call it in the transaction of the change, after the lock on the subject. It records nothing during a replay, so an
 * operation that a replay reuses may call it too.
 */
export function recordDecision(
  tx: Queryable,
  at: Date,
  decided: Decision | Decision[],
): postgres.PendingQuery<postgres.Row[]> {
  return tx`
    insert into decisions (at, kind, subject, details)
    select ${at}, entry ->> 'kind', entry ->> 'subject', entry - 'kind' - 'subject'
    from jsonb_array_elements(${JSON.stringify([decided].flat())}::text::jsonb) as entry
    where current_setting('planhouse.replaying', true) is distinct from 'on'`
}

/** Runs `replay` with `recordDecision` turned off, because the decisions that it repeats are in the record already. */
export async function withoutRecording(tx: Transaction, replay: () => Promise<void>): Promise<void> {
  await tx`set local planhouse.replaying = 'on'`
  await replay()
  await tx`set local planhouse.replaying = 'off'`
}

export type Recorded<D extends Decision = Decision> = D & { at: Date }

export async function lastDecisionPosition(sql: Queryable): Promise<number> {
  const [last] = await orm(sql)
    .select({ position: max(decisions.position) })
    .from(decisions)
  return last?.position ?? 0
}

export function decisionsAfter(sql: Queryable, position: number): Promise<Recorded[]> {
  return findDecisions(sql, gt(decisions.position, position))
}

/** Returns the matching entries in the order in which they were recorded. */
export async function findDecisions(sql: Queryable, where: SQL): Promise<Recorded[]> {
  const rows = await orm(sql).select().from(decisions).where(where).orderBy(decisions.position)
  return rows.map(({ at, kind, subject, details }) => ({ ...details, at, kind, subject }) as Recorded)
}
