// Tells callers apart, so that no caller can use up a shared limit for the others.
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

/** The memory budgets belong to the process, but each connection has the trusted proxies of the server that took it. */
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

/** Sorts requests so that those of the caller who holds the most memory come first. Equal ones keep their order. */
export function heaviestCallerFirst<T extends Holding>(holdings: T[]): T[] {
  const totals = new Map<string, number>()
  const totalOf = ({ request }: T): number => totals.get(callerBehind(request)) ?? 0
  for (const holding of holdings) totals.set(callerBehind(holding.request), totalOf(holding) + holding.bytes)
  return holdings.toSorted((a, b) => totalOf(b) - totalOf(a))
}
