import { and, eq, sql as raw } from 'drizzle-orm'
import type { Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { exportAddresses } from '../schema/exporters.ts'

export type Address = Omit<typeof exportAddresses.$inferSelect, 'targetId'>

const key = [exportAddresses.endpoint, exportAddresses.externalProject]

/** Returns the target of the address, which is a new one if the address is new. It locks the address. */
export async function findOrAddTarget(tx: Transaction, address: Address): Promise<number> {
  const [found] = await orm(tx)
    .insert(exportAddresses)
    .values(address)
    .onConflictDoUpdate({ target: key, set: address })
    .returning()
  return found?.targetId as number
}

/** Takes an address away from its target, and returns the new target that it then has. */
export async function detachAddress(tx: Transaction, { endpoint, externalProject }: Address): Promise<number> {
  const [detached] = await orm(tx)
    .update(exportAddresses)
    .set({ targetId: raw`default` })
    .where(and(eq(exportAddresses.endpoint, endpoint), eq(exportAddresses.externalProject, externalProject)))
    .returning()
  return detached?.targetId as number
}

export async function moveAddresses(tx: Transaction, from: number, to: number): Promise<void> {
  await orm(tx).update(exportAddresses).set({ targetId: to }).where(eq(exportAddresses.targetId, from))
}

export async function deleteAddresses(tx: Transaction, targetId: number): Promise<void> {
  await orm(tx).delete(exportAddresses).where(eq(exportAddresses.targetId, targetId))
}
