import type { IncomingMessage } from 'node:http'
import { isIPv4, type Socket } from 'node:net'
import ipaddr from 'ipaddr.js'
import { entryOf } from '../../protocol/maps.ts'

export type IpAddress = ipaddr.IPv4 | ipaddr.IPv6

const namedNetworks: Record<string, string[]> = {
  anywhere: ['0.0.0.0/0', '::/0'],
  loopback: ['127.0.0.0/8', '::1/128'],
  // This includes loopback, link-local, and the shared range that tailnets use.
  private: [
    '127.0.0.0/8',
    '10.0.0.0/8',
    '172.16.0.0/12',
    '192.168.0.0/16',
    '169.254.0.0/16',
    '100.64.0.0/10',
    '::1/128',
    'fc00::/7',
    'fe80::/10',
  ],
  none: [],
}

const parsedLists = new WeakMap<readonly string[], [IpAddress, number][]>()

/** `networks` holds CIDRs, single addresses and the names above. */
export function isWithin(address: IpAddress, networks: readonly string[]): boolean {
  const ranges = entryOf(parsedLists, networks, () =>
    networks
      .flatMap((network) => namedNetworks[network] ?? [network])
      .map((cidr) => ipaddr.parseCIDR(cidr.includes('/') ? cidr : `${cidr}/${cidr.includes(':') ? 128 : 32}`)),
  )
  return ranges.some((range) => range[0].kind() === address.kind() && address.match(range))
}

/** Each connection has the trusted proxies of the server that took it. */
export const trustedProxiesOn = new WeakMap<Socket, () => readonly string[]>()

/**
 * Who is calling: the nearest hop that is not a trusted proxy. Anything further left in X-Forwarded-For is that
 * caller's own claim. Undefined if a trusted proxy named something that is no address.
 */
export function clientAddress(
  request: IncomingMessage,
  trustedProxies = trustedProxiesOn.get(request.socket)?.() ?? [],
): IpAddress | undefined {
  const hops = request.headers['x-forwarded-for']?.toString().split(',') ?? []
  let address = parseAddress(request.socket.remoteAddress ?? '')
  while (address && hops.length > 0 && isWithin(address, trustedProxies)) {
    // Some proxies add the port: 203.0.113.7:4711 or [2001:db8::7]:4711.
    address = parseAddress((hops.pop() ?? '').trim().replace(/^(?:\[(.*)\](?::\d+)?|([\d.]+):\d+)$/, '$1$2'))
  }
  return address
}

function parseAddress(text: string): IpAddress | undefined {
  // ipaddr.js alone would also take "10.7" and "12" for addresses.
  if (isIPv4(text)) return ipaddr.IPv4.parse(text)
  return ipaddr.IPv6.isValid(text) ? ipaddr.process(text) : undefined
}
