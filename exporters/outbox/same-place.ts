// Gives a target a new address, so that nothing which went to the old one goes to the new one again.
import type { Transaction } from '../../db/connection.ts'
import { type Address, deleteAddresses, findOrAddTarget, moveAddresses } from '../../db/exporters/addresses.ts'
import { addEntries, type Entry, mayHaveReceived, takeBlocks, takeScope } from '../../db/exporters/outbox.ts'
import type { ItemState } from '../../protocol/exporters/outbox.ts'

/** Where two targets turn out to be one place, an item keeps the state that comes first here. */
const precedence: ItemState[] = [
  'sending',
  'confirmed',
  'accepted',
  'missing',
  'unconfirmed',
  'resending',
  'rejected',
  'late',
  'refused',
  'pending',
  'held',
]

/** No other destination may be sending to the address. */
export async function addAddress(tx: Transaction, targetId: number, address: Address): Promise<void> {
  // An address that never got anything was a mistake, and may later name some other place.
  if (!(await mayHaveReceived(tx, targetId))) await deleteAddresses(tx, targetId)
  const formerId = await findOrAddTarget(tx, address)
  if (formerId === targetId) return
  await moveAddresses(tx, formerId, targetId)
  // A destination that was revoked, or this one before an earlier change, may have sent items there.
  for await (const theirs of takeScope(tx, { targetId: formerId, states: precedence })) {
    const blocks = theirs.map(({ block }) => block)
    const merged = withoutRepeats([...(await takeBlocks(tx, targetId, blocks)), ...theirs], targetId)
    // An entry that is being read back may have lost items, so only those in a send keep their ids.
    for (const isInCall of [true, false]) {
      const some = merged.filter(({ state }) => (state === 'sending') === isInCall)
      await addEntries(tx, some, { keepsIds: isInCall })
    }
  }
}

export function withoutRepeats(entries: Entry[], targetId: number): Entry[] {
  const seen = new Set<string>()
  return entries
    .toSorted((a, b) => precedence.indexOf(a.state) - precedence.indexOf(b.state))
    .flatMap((entry) => {
      const places = entry.places.filter((place) => entry.state === 'sending' || !seen.has(`${entry.block} ${place}`))
      for (const place of places) seen.add(`${entry.block} ${place}`)
      return places.length > 0 ? [{ ...entry, targetId, places }] : []
    })
}
