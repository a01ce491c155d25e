// What ending consent does to items, as the owner is told before and after.
import { counted } from '../counted.ts'
import { type Affected, inFlightNotice, type Stopped } from './console.ts'

export function sumAffected(parts: Affected[]): Affected {
  const sum = (kind: keyof Affected): number => parts.reduce((total, part) => total + part[kind], 0)
  return {
    pending: sum('pending'),
    refused: sum('refused'),
    held: sum('held'),
    inFlight: sum('inFlight'),
    unresolved: sum('unresolved'),
  }
}

export function unsentOf({ pending, refused, held }: Affected): number {
  return pending + refused + held
}

/** Items that have only moved on, as from pending to unconfirmed, are no reason to ask the owner again. */
export function hasGrown(now: Affected, agreed: Affected): boolean {
  const droppable = (it: Affected): number => unsentOf(it) + it.inFlight
  return droppable(now) > droppable(agreed) || droppable(now) + now.unresolved > droppable(agreed) + agreed.unresolved
}

/** `isPartial` says that a long history has not been counted to its end. */
export function describeAffected(affected: Affected, isPartial = false): string {
  const { pending, refused, held, inFlight, unresolved } = affected
  const dropped = [
    pending > 0 && counted(pending, 'pending item'),
    refused > 0 && counted(refused, 'rejected item'),
    held > 0 && `${counted(held, 'item')} not final yet`,
    isPartial && 'the history that is not counted yet',
  ].filter((part) => part !== false)
  const sentences = [
    dropped.length > 0 ? `This drops ${new Intl.ListFormat('en').format(dropped)}.` : 'No item is waiting to be sent.',
    inFlight > 0 && `A call is under way with ${counted(inFlight, 'item')}, dropped if it fails.`,
    unresolved > 0 && `${counted(unresolved, 'item')} that may not have arrived can no longer be resent.`,
  ]
  return sentences.filter(Boolean).join(' ')
}

export const grownNotice = 'More is affected than you were shown, so nothing has changed yet.'

export function describeStop({ dropped, wasInFlight }: Stopped): string {
  return `Dropped ${counted(dropped, 'unsent item')}. ${inFlightNotice(wasInFlight)}`
}
