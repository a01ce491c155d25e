// Budgets, digests and daily backups follow the calendar of the team's time zone.
import { addDays } from '../../protocol/usage/dates.ts'
import type { Store } from '../context.ts'
import type { Policy } from '../policy.ts'
import { periodOf } from '../usage/period.ts'

/** A store that knows the settings which notices depend on. A command has these too. */
export interface NoticeStore extends Store {
  policy(): Pick<Policy, 'timeZone' | 'exportHttpHosts'>
}

export function dateAt({ policy }: NoticeStore, time: Date): string {
  const { timeZone } = policy()
  return addDays(periodOf(timeZone ? { tz: timeZone } : {}, time).end, -1)
}

export function todayOf(store: NoticeStore): string {
  return dateAt(store, store.now())
}

export function mondayOf(date: string): string {
  return addDays(date, -((new Date(date).getUTCDay() + 6) % 7))
}
