import { listPeople } from '../../db/team/people.ts'
import { addSubscription, deleteSubscription } from '../../db/usage/subscriptions.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Subscription } from '../../protocol/usage/subscriptions.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

/** It holds for the past too, and needs no rebuild. Returns false if nothing changed. */
export function markSubscription(store: Store, subscription: Subscription, isOn: boolean): Promise<boolean> {
  const { source, personId } = subscription
  return store.sql.begin(async (tx) => {
    const name = personId ? (await listPeople(tx)).find(({ id }) => id === personId)?.name : 'the team'
    if (!name) throw new Refusal('not_found', 'There is no such person.')
    const isChanged = await (isOn ? addSubscription : deleteSubscription)(tx, subscription)
    if (isChanged) await audit(tx, store, isOn ? 'subscription_set' : 'subscription_unset', `${source}, for ${name}`)
    return isChanged
  })
}
