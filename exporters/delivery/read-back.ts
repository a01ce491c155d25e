import type { Transaction } from '../../db/connection.ts'
import { lockDestination, setNextRead } from '../../db/exporters/destinations.ts'
import { inDoubt } from '../../db/exporters/doubt.ts'
import { addParcels, firstParcels, takeParcels } from '../../db/exporters/parcels.ts'
import { findObservations, namesOfProjects } from '../../db/exporters/payloads.ts'
import type { Confirmation } from '../../protocol/exporters/contract.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import { afterRead, byParcel, firstItems, part } from './transitions.ts'
import { leaseEnd, record, type Turn } from './turn.ts'

/** The owner waits for the first, and the second are in most doubt. */
export const readStates = ['resending', 'unconfirmed', 'accepted'] as const

const pauseAfterFailureMs = 15_000

type Found = Confirmation | 'unsupported' | undefined

/** Reads back the items that are due, as many as one call takes. */
export async function readSome(turn: Turn): Promise<void> {
  const { runner } = turn
  const picked = await turn.sql.begin((tx) => pick(tx, turn))
  if (!picked) return
  const { destination, parcels, observations } = picked
  const items = observations.length
  const found: Found[] = runner.canRead ? await runner.confirm(observations) : new Array(items).fill('unsupported')

  const now = turn.now()
  const pauseMs = runner.canRead ? Math.max(runner.readPauseMs(items), ...found.map(pauseAfter)) : 0
  const foundById = byParcel(parcels, found)
  await record(turn, async (tx) => {
    await lockDestination(tx, destination.id)
    // One whose state the owner changed during the read is left for the next.
    const idsIn = (state: string): number[] => parcels.filter((it) => it.state === state).map(({ id }) => id)
    const unchanged = await Promise.all(readStates.map((state) => takeParcels(tx, idsIn(state), state)))
    const parts = unchanged.flat().flatMap((parcel): Parcel[] => {
      const results = foundById.get(parcel.id) ?? []
      const { rest } = firstItems([parcel], results.length)
      return [...part(parcel, results, kindOf, (it) => afterRead(parcel, it, now)), ...rest]
    })
    await Promise.all([addParcels(tx, parts), setNextRead(tx, destination, new Date(now.getTime() + pauseMs))])
  })
}

const kindOf = (found: Found): string =>
  typeof found === 'object' ? `${found.status} ${found.lookupFailed}` : `${found}`

function pauseAfter(found: Found): number {
  if (typeof found !== 'object') return pauseAfterFailureMs
  return found.retryAfterMs ?? (found.lookupFailed ? pauseAfterFailureMs : 0)
}

async function pick(tx: Transaction, turn: Turn) {
  const { runner } = turn
  const now = turn.now()
  const destination = await lockDestination(tx, turn.destinationId)
  if (!destination || !runner.serves(destination) || (destination.nextReadAt ?? now) > now) return undefined
  const { targetId } = destination
  const limit = runner.canRead ? runner.readLimit : 5000
  const lines = await Promise.all(readStates.map((state) => firstParcels(tx, { targetId, state, dueBy: now }, limit)))
  const parcels: StoredParcel[] = firstItems(lines.flat(), limit).taken
  if (parcels.length === 0) return undefined
  // The read limit is the destination's, so other sidecars wait too.
  await setNextRead(tx, destination, leaseEnd(turn))
  // Of an item that a restore put in doubt, nobody knows the names that it went with.
  const names = destination.sendNames ? await namesOfProjects(tx, parcels) : undefined
  const asSent = parcels.map((it) =>
    it.code === inDoubt.code ? { ...it, names: names?.get(it.projectId) ?? null } : it,
  )
  return { destination, parcels, observations: await findObservations(tx, asSent) }
}
