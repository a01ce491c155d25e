// Tells callers apart, so that no caller can use up a shared limit for the others.
import type { IncomingMessage } from 'node:http'
import { entryOf } from '../../protocol/maps.ts'
import { clientAddress, type IpAddress, isWithin } from './networks.ts'

const privateNetworks = ['private']

export function callerOf(address: IpAddress | undefined): string {
  if (!address) return 'An unknown address'
  if (!('parts' in address) || isWithin(address, privateNetworks)) return address.toString()
  // One subscriber has a whole public /64.
  return `${address.toNormalizedString().split(':', 4).join(':')}::/64`
}

const known = new WeakMap<IncomingMessage, string>()

function callerBehind(request: IncomingMessage): string {
  return entryOf(known, request, () => callerOf(clientAddress(request)))
}

/** Memory that one request keeps in use. */
export interface Holding {
  request: IncomingMessage
  bytes: number
}

/** Sorts requests so that those of the caller who holds the most memory come first. Equal ones keep their order. */
export function heaviestCallerFirst<T extends Holding>(holdings: T[]): T[] {
  const totals = new Map<string, number>()
  const totalOf = ({ request }: T): number => totals.get(callerBehind(request)) ?? 0
  for (const holding of holdings) totals.set(callerBehind(holding.request), totalOf(holding) + holding.bytes)
  return holdings.toSorted((a, b) => totalOf(b) - totalOf(a))
}
