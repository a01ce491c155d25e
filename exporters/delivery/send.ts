// One send: fence, call, record. A destination has one in flight at most, however many sidecars there are.
import type { Transaction } from '../../db/connection.ts'
import { rewindQueue } from '../../db/exporters/consent.ts'
import { type DestinationRow, lockDestination, noteAttempt, setTrouble } from '../../db/exporters/destinations.ts'
import {
  addParcels,
  addUnfenced,
  dueTimes,
  firstParcels,
  resumeRefused,
  takeParcels,
} from '../../db/exporters/parcels.ts'
import { findObservations, namesOfProjects } from '../../db/exporters/payloads.ts'
import type { DeliveryResult } from '../../protocol/exporters/contract.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import { afterDelivery, byParcel, firstItems, halves, part } from './transitions.ts'
import { afterSend, allowance } from './trouble.ts'
import { leaseEnd, record, type Turn } from './turn.ts'

interface Fenced {
  destination: DestinationRow
  parcels: StoredParcel[]
  observations: Buffer[]
}

/** Sends up to `window` items, and returns how many. */
export async function sendSome(turn: Turn, window: number): Promise<number> {
  const fenced = await turn.sql.begin((tx) => fence(tx, turn, window))
  if (!fenced) return 0
  const { destination, parcels, observations } = fenced
  const { results, isOneForAll } = await turn.runner.deliver(observations)

  const now = turn.now()
  const [first] = results
  const isInDoubt = isOneForAll && first?.outcome === 'not_accepted' && first.retry === 'permanent'
  const trouble = afterSend(destination.trouble, results, now.getTime())
  const resultsById = byParcel(parcels, results)
  await record(turn, async (tx) => {
    // As they are now: consent may have ended during the call.
    const [current, inFlight] = await Promise.all([
      lockDestination(tx, destination.id),
      takeParcels(tx, [...resultsById.keys()], 'sending'),
    ])
    const settled: Parcel[] = []
    for (const parcel of inFlight) {
      const parts = isInDoubt
        ? halves(parcel, now)
        : part(parcel, resultsById.get(parcel.id) ?? [], kindOf, (it) => afterDelivery(it, turn.runner.canRead, now))
      const staying = parcel.returnsTo === parcel.targetId ? parts : await redirect(tx, parcel, parts, now)
      settled.push(...staying.map((it) => keepCleared(parcel, it)))
    }
    await Promise.all([
      addParcels(tx, settled),
      // The owner may already have corrected what this call was refused for.
      current && current.revision !== destination.revision && resumeRefused(tx, destination.targetId, now),
      (trouble || destination.trouble) && setTrouble(tx, destination, trouble),
    ])
  })
  if (trouble && trouble.code !== destination.trouble?.code) {
    turn.log.warn({ destination: destination.name, code: trouble.code }, 'A delivery failed')
  } else if (!trouble && destination.trouble) {
    turn.log.info({ destination: destination.name }, 'Delivering again')
  }
  return results.length
}

const kindOf = (result: DeliveryResult): string =>
  `${result.outcome} ${'retry' in result && result.retry} ${result.code}`

/** The last check of consent and the fence are one transaction, under the lock that revoke and clear take. */
async function fence(tx: Transaction, turn: Turn, window: number): Promise<Fenced | undefined> {
  const destination = await lockDestination(tx, turn.destinationId)
  if (!destination || !turn.runner.serves(destination)) return undefined
  const { targetId } = destination
  const items = allowance(destination.trouble, window)
  const [due, line] = await Promise.all([
    dueTimes(tx, targetId),
    firstParcels(tx, { targetId, state: 'pending', dueBy: null }, items),
  ])
  const suspect = line.findIndex(({ isSuspect }) => isSuspect)
  const { taken, rest } = firstItems(suspect < 0 ? line : line.slice(0, Math.max(suspect, 1)), items)
  if (due.sending || taken.length === 0) return undefined

  const names = destination.sendNames ? await namesOfProjects(tx, taken) : undefined
  const sending = taken.map(
    (it): Parcel => ({
      ...it,
      state: 'sending',
      dueAt: leaseEnd(turn),
      returnsTo: targetId,
      names: names?.get(it.projectId) ?? null,
    }),
  )
  const [observations, , ids] = await Promise.all([
    findObservations(tx, sending),
    takeParcels(
      tx,
      taken.map(({ id }) => id),
      'pending',
    ),
    addParcels(tx, [...sending, ...rest]),
    noteAttempt(tx, destination.id, turn.now()),
  ])
  return {
    destination,
    observations,
    parcels: sending.map((parcel, index) => ({ ...parcel, id: ids[index] as number })),
  }
}

/** After a revoke, clear or change of address, items that were not taken no longer wait here. Returns those that stay. */
async function redirect(tx: Transaction, sent: StoredParcel, parts: Parcel[], now: Date): Promise<Parcel[]> {
  const waiting = parts.filter(({ state }) => state === 'pending' || state === 'refused')
  const others = parts.filter((it) => !waiting.includes(it))
  if (sent.wasSent) return [...others, ...waiting.map((it): Parcel => ({ ...it, state: 'unconfirmed', dueAt: null }))]
  if (sent.returnsTo === null) {
    if (waiting.length > 0) await rewindQueue(tx, sent)
  } else {
    const afresh = waiting.map((it): Parcel => ({ ...it, state: 'pending', code: null, dueAt: now }))
    await addUnfenced(tx, sent.returnsTo, afresh)
  }
  return others
}

/** A clear on its laptop came during the call, so it must not be resent. */
function keepCleared({ code }: Parcel, settled: Parcel): Parcel {
  return code === 'cleared' && settled.state === 'unconfirmed' ? { ...settled, code } : settled
}
