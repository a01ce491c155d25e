// What a result does to an item. Only a result that says "certainly not taken", or the owner, makes one pending again.
import type { Confirmation, DeliveryResult } from '../../protocol/exporters/contract.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import { codeOf } from './trouble.ts'

export type Change = Partial<Parcel> & Pick<Parcel, 'state'>

const firstReadMs = 2000
const longestBetweenReads = 3_600_000
/** With those gaps, the last read is a day after the send. */
const maxReads = 34

function nextRead(reads: number, now: Date): Date | null {
  return reads < maxReads ? new Date(now.getTime() + Math.min(firstReadMs * 2 ** reads, longestBetweenReads)) : null
}

export function afterDelivery(result: DeliveryResult, canRead: boolean, now: Date): Change {
  const settled = { code: codeOf(result), changedAt: now, returnsTo: null, isSuspect: false }
  if (result.outcome !== 'not_accepted') {
    const state = result.outcome === 'accepted' ? 'accepted' : 'unconfirmed'
    return { ...settled, state, wasSent: true, reads: 0, dueAt: canRead ? nextRead(0, now) : null }
  }
  switch (result.retry) {
    case 'retryable':
      // To the end of the line, so that an item that is always refused holds up no other.
      return { ...settled, state: 'pending', dueAt: now }
    case 'needs_correction':
      return { ...settled, state: 'refused', dueAt: null }
    case 'permanent':
      return { ...settled, state: 'rejected', dueAt: null }
    default:
      return result.retry satisfies never
  }
}

/** `found` is undefined if the exporter failed, and `unsupported` if it cannot read back at all. */
export function afterRead(parcel: Parcel, found: Confirmation | 'unsupported' | undefined, now: Date): Change {
  const { state } = parcel
  const resend: Change = { state: 'pending', dueAt: now, queuedAt: now, changedAt: now }
  const unsettled = state === 'resending' ? 'unconfirmed' : state
  if (found === 'unsupported') return state === 'resending' ? resend : { state, dueAt: null }
  if (found?.status === 'present') return { state: 'confirmed', dueAt: null }
  if (found?.status === 'mismatch') return { state: unsettled, code: 'mismatch', changedAt: now, dueAt: null }
  if (found?.lookupFailed) return { state, dueAt: now }
  if (found && state === 'resending') return resend
  const reads = Math.min(parcel.reads + 1, maxReads)
  return { state: unsettled, reads, dueAt: nextRead(reads, now) }
}

/** A call's results, by the id of the parcel that each is about. */
export function byParcel<Result>(parcels: StoredParcel[], results: Result[]): Map<number, Result[]> {
  const left = [...results]
  return new Map(parcels.map(({ id, places }) => [id, left.splice(0, places.length)]))
}

/** Parts a parcel by what became of its items. `results` has one for each, and `keyOf` tells those that differ. */
export function part<Result>(
  parcel: Parcel,
  results: Result[],
  keyOf: (result: Result) => string,
  change: (result: Result) => Change,
): Parcel[] {
  const parts = new Map<string, Parcel>()
  let key = ''
  for (const [index, result] of results.entries()) {
    if (index === 0 || result !== results[index - 1]) key = keyOf(result)
    let next = parts.get(key)
    if (!next) {
      next = { ...parcel, ...change(result), places: [] }
      // A clear came meanwhile, so there is nothing left to read back.
      if (next.ledger === null) next.dueAt = null
      parts.set(key, next)
    }
    next.places.push(parcel.places[index] as number)
  }
  return [...parts.values()]
}

/** A refused batch is offered again in halves, until the item at fault stands alone. */
export function halves(parcel: Parcel, now: Date): Parcel[] {
  const middle = Math.ceil(parcel.places.length / 2)
  return [parcel.places.slice(0, middle), parcel.places.slice(middle)]
    .filter((places) => places.length > 0)
    .map((places) => ({ ...parcel, places, state: 'pending', isSuspect: true, returnsTo: null, dueAt: now }))
}

/** Cuts the line after `items`. Only the last parcel can have a rest. */
export function firstItems<P extends Parcel>(line: P[], items: number): { taken: P[]; rest: P[] } {
  const cut = { taken: [] as P[], rest: [] as P[] }
  let room = items
  for (const parcel of line) {
    if (room <= 0) break
    cut.taken.push({ ...parcel, places: parcel.places.slice(0, room) })
    if (parcel.places.length > room) cut.rest.push({ ...parcel, places: parcel.places.slice(room) })
    room -= parcel.places.length
  }
  return cut
}
