import { listPeople } from '../../db/team/people.ts'
import { listSubscriptions } from '../../db/usage/subscriptions.ts'
import { Failure } from '../../protocol/errors.ts'
import { sourceLabel } from '../../protocol/usage/shown.ts'
import type { Store } from '../../server/context.ts'
import { checkedSource } from '../../server/usage/select-projects.ts'
import { markSubscription } from '../../server/usage/subscriptions.ts'
import { pick } from '../team/arguments.ts'
import { type Output, table } from '../terminal.ts'

export async function list({ sql }: Store): Promise<Output> {
  const names = new Map<string | null, string>((await listPeople(sql)).map(({ id, name }) => [id, name]))
  const all = (await listSubscriptions(sql)).map((it) => ({ ...it, person: names.get(it.personId) ?? null }))
  const rows = all.map(({ source, person }) => [source, person ?? 'the team'])
  return {
    text: rows.length > 0 ? table([['Source', 'For'], ...rows]) : 'No source is paid by subscription.',
    json: all,
  }
}

export const set = (store: Store, source: string, flags: { person?: string }) => mark(store, source, flags.person, true)
export const unset = (store: Store, source: string, flags: { person?: string }) =>
  mark(store, source, flags.person, false)

async function mark(store: Store, source: string, whose: string | undefined, isOn: boolean): Promise<Output> {
  const person = whose === undefined ? undefined : pick('person', await listPeople(store.sql), whose)
  const subscription = { source: checkedSource(source), personId: person?.id ?? null }
  const subject = `${sourceLabel(subscription.source)} for ${person?.name ?? 'the team'}`
  if (!(await markSubscription(store, subscription, isOn)) && !isOn) {
    throw new Failure('not_found', `There is no subscription to ${subject}. "planhouse subscriptions list" shows them.`)
  }
  const text = isOn
    ? `${subject} is paid by subscription. Its value at list price now stands beside Spend, on past days too.`
    : `Removed the subscription to ${subject}.`
  return { text, json: subscription }
}
