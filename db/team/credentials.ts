import type { Named } from '../../protocol/usage/report.ts'
import type { Queryable } from '../connection.ts'
import { personOf } from './people.ts'

/** A sign-in or a device that works now. A sign-in from plain `login` has no person. */
export interface LiveCredential {
  id: string
  person: Named | null
}

/** Checks many sign-ins and devices in one round trip, because every open event stream may need it at once. */
export async function findLiveCredentials(
  sql: Queryable,
  ids: readonly string[],
  now: Date,
): Promise<LiveCredential[]> {
  return sql<LiveCredential[]>`
    select id, ${personOf(sql, 'sign_ins')} as person from sign_ins
    where id = any(${ids}::uuid[]) and ended_at is null and expires_at > ${now}
    union all
    select id, ${personOf(sql, 'devices')} from devices
    where id = any(${ids}::uuid[]) and revoked_at is null and not is_waiting`
}
