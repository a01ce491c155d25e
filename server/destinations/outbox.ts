import type { Transaction } from '../../db/connection.ts'
import type { Address } from '../../db/exporters/addresses.ts'
import type { DestinationRow } from '../../db/exporters/destinations.ts'
import type { ItemCount } from '../../db/exporters/status.ts'

/**
 * Only exporters/ changes consent and the states of items, and the server may not import it. So cli/ hands the server
 * these functions, from exporters/outbox/outbox.ts. Those that write for one destination need the lock on it.
 */
export interface Outbox {
  approve(tx: Transaction, id: string, projectIds: string[], includeHistory: boolean, now: Date): Promise<void>
  withdraw(tx: Transaction, destination: DestinationRow, projectIds: string[], now: Date): Promise<void>
  clearLaptop(
    tx: Transaction,
    clear: { projectId: string; deviceId: string; replaced: string | undefined },
    now: Date,
  ): Promise<void>
  addAddress(tx: Transaction, targetId: number, address: Address): Promise<void>
  /** These two return how many items will go again. */
  resume(tx: Transaction, targetId: number, now: Date): Promise<number>
  resend(tx: Transaction, destination: DestinationRow, withoutReadBack: boolean, now: Date): Promise<number>
  countUnqueued(
    tx: Transaction,
    id: string,
    now: Date,
    limits: { forMs: number; projectIds?: string[] },
  ): Promise<{ counts: ItemCount[]; isComplete: boolean }>
}
