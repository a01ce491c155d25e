// Who a request is from, for the limits that each caller must not be able to use up for the others.
import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { type Address, clientAddress, isWithin } from './networks.ts'

const privateNetworks = ['private']

export function callerOf(address: Address | undefined): string {
  if (!address) return 'An unknown address'
  if (!('parts' in address) || isWithin(address, privateNetworks)) return address.toString()
  // One subscriber has a whole public /64.
  return `${address.toNormalizedString().split(':', 4).join(':')}::/64`
}

/** Memory is the process's, but whom to trust is a setting of the server that took the connection. */
export const trustedProxiesOn = new WeakMap<Socket, () => readonly string[]>()

const known = new WeakMap<IncomingMessage, string>()

function callerBehind(request: IncomingMessage): string {
  const caller = known.get(request) ?? callerOf(clientAddress(request, trustedProxiesOn.get(request.socket)?.() ?? []))
  known.set(request, caller)
  return caller
}

/** Memory that one request keeps in use. */
export interface Holding {
  request: IncomingMessage
  bytes: number
}

/** The order in which to give up memory: that of the caller who holds most goes first. Ties keep their order. */
export function heaviestCallerFirst<T extends Holding>(holdings: T[]): T[] {
  const totals = new Map<string, number>()
  const totalOf = ({ request }: T): number => totals.get(callerBehind(request)) ?? 0
  for (const holding of holdings) totals.set(callerBehind(holding.request), totalOf(holding) + holding.bytes)
  return holdings.toSorted((a, b) => totalOf(b) - totalOf(a))
}
