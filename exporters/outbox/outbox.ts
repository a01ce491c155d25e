import type { Transaction } from '../../db/connection.ts'
import { listApprovals } from '../../db/exporters/approvals.ts'
import type { DestinationRow } from '../../db/exporters/destinations.ts'
import { isUnresolved } from '../../protocol/exporters/outbox.ts'
import { approve, clearLaptop, withdraw } from './consent.ts'
import { changeEntries } from './entries.ts'
import { countUnqueued } from './queue.ts'
import { addAddress } from './same-place.ts'
import { advance, statesBefore } from './states.ts'

/** What the server may do to delivery. cli/ hands it over as the server's `Outbox`. It loads no exporter's code. */
export const outbox = { approve, withdraw, clearLaptop, addAddress, countUnqueued, resume, resend }

async function resume(tx: Transaction, targetId: number, now: Date): Promise<number> {
  let items = 0
  await changeEntries(tx, { targetId, states: statesBefore('resumed') }, (entry) => {
    items += entry.places.length
    return advance(entry, 'resumed', now)
  })
  return items
}

async function resend(tx: Transaction, it: DestinationRow, withoutReadBack: boolean, now: Date): Promise<number> {
  const event = withoutReadBack ? 'resend_forced' : 'resend_ordered'
  const projectIds = (await listApprovals(tx, it.id)).map(({ projectId }) => projectId)
  let items = 0
  await changeEntries(tx, { targetId: it.targetId, projectIds, states: statesBefore(event) }, (entry) => {
    if (!isUnresolved(entry)) return [entry]
    items += entry.places.length
    return advance(entry, event, now)
  })
  return items
}
