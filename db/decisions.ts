// The decision record: what was revoked, removed, cleared, deleted, closed, frozen or replaced, and the reversals.
// A restore replays the entries that its backup lacks. An entry holds ids, and never a text or a credential.
import type postgres from 'postgres'
import type { Queryable } from './connection.ts'
import type { ExportDecision } from './exporters/decisions.ts'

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
  subject: string
}

export type TeamDecision =
  | { kind: 'device_revoked' | 'device_confirmed' | 'person_removed' | 'person_reinstated'; subject: string }
  // A removal or a clear protects a person only if they are still the same person after a restore.
  | { kind: 'device_connected'; subject: string; name: string; isLocal: boolean; personId: string; personName: string }

export type UsageDecision =
  | { kind: 'project_cleared'; subject: string }
  // A Project must keep its id, because its clears and the ids of its exported items depend on it.
  | { kind: 'project_history_added'; subject: string; name: string; personId: string; history: string }

export type Decision = PlanDecision | TeamDecision | UsageDecision | ExportDecision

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
