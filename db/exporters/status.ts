import type { ItemState } from '../../protocol/exporters/outbox.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Queryable } from '../connection.ts'
import { personOf } from '../team/people.ts'
import type { DestinationRow } from './destinations.ts'
import type { Entry } from './outbox.ts'

/** How many items are alike in these respects. `queuedAt` is the earliest of theirs. */
export interface ItemCount extends Pick<Entry, 'projectId' | 'state' | 'code' | 'wasSent' | 'isCleared' | 'queuedAt'> {
  isDismissed: boolean
  items: number
}

export function countItems(sql: Queryable, { targetId, dismissedAt }: DestinationRow): Promise<ItemCount[]> {
  return sql`
    select project_id, state, code, was_sent, is_cleared,
      changed_at <= coalesce(${dismissedAt}::timestamptz, '-infinity') as is_dismissed,
      sum(size) as items, min(queued_at) as queued_at
    from export_outbox where target_id = ${targetId} group by 1, 2, 3, 4, 5, 6`
}

export function latestResults(
  sql: Queryable,
  targetId: number,
): Promise<{ at: Date; state: ItemState; code: string; count: number }[]> {
  return sql`
    select changed_at as at, state, code, sum(size) as count from (
      select * from export_outbox where target_id = ${targetId} and code is not null order by changed_at desc limit 1000
    ) as latest group by 1, 2, 3 order by 1 desc, 2, 3 limit 10`
}

export interface ProjectConsent extends Named {
  person: Named
  source: string
  isApproved: boolean
  since: Date | null
  exportedByWld: boolean
}

/** Lists every Project, whether or not it is approved for the destination. */
export function listConsent(sql: Queryable, destinationId: string | null): Promise<ProjectConsent[]> {
  return sql`
    select id, name, source, ${personOf(sql, 'projects')} as person, project_id is not null as is_approved, since,
      id in (select project_id from journals where exported_by_wld and project_id is not null) as exported_by_wld
    from projects left join export_approvals on project_id = id and destination_id = ${destinationId}
    order by lower(name), created_at, id`
}
