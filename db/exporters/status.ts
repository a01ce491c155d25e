import type { ItemState } from '../../protocol/exporters/parcels.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Queryable } from '../connection.ts'
import { personOf } from '../team/people.ts'
import { isResendable } from './parcels.ts'

export interface ItemCount {
  projectId: string
  state: ItemState
  isMismatch: boolean
  isResendable: boolean
  wasSent: boolean
  items: number
  queuedAt: Date
}

export async function countByState(sql: Queryable, targetId: number): Promise<ItemCount[]> {
  return sql`
    select *, code is not distinct from 'mismatch' as is_mismatch, ${isResendable(sql)} as is_resendable from (
      select project_id, state, code, was_sent, sum(size) as items, min(queued_at) as queued_at
      from export_parcels where target_id = ${targetId} and ledger is not null group by 1, 2, 3, 4
    ) as counts`
}

export async function latestResults(
  sql: Queryable,
  targetId: number,
): Promise<{ at: Date; state: ItemState; code: string; count: number }[]> {
  return sql`
    select changed_at as at, state, code, sum(size) as count from (
      select * from export_parcels where target_id = ${targetId} and code is not null and ledger is not null
      order by changed_at desc limit 1000
    ) as latest group by 1, 2, 3 order by 1 desc, 2, 3 limit 10`
}

export interface ProjectConsent extends Named {
  person: Named
  isApproved: boolean
  since: Date | null
  exportedByWld: boolean
}

/** Every Project. */
export async function listConsent(sql: Queryable, destinationId: string | null): Promise<ProjectConsent[]> {
  return sql`
    select id, name, ${personOf(sql, 'projects')} as person, project_id is not null as is_approved, since,
      id in (select project_id from journals where exported_by_wld and project_id is not null) as exported_by_wld
    from projects left join export_approvals on project_id = id and destination_id = ${destinationId}
    order by lower(name), created_at, id`
}
