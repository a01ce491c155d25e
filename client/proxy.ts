import { BlockList, isIP } from 'node:net'
import type { EnvHttpProxyAgent } from 'undici'
import { Failure } from '../protocol/errors.ts'
import { isLoopback } from '../protocol/team/exposure.ts'

type Variables = Record<string, string | undefined>

/** Returns undici's agent for the proxies that the variables name, or undefined if they name none. */
export async function createProxyAgent(env: Variables): Promise<EnvHttpProxyAgent | undefined> {
  const [httpProxy, httpsProxy] = [proxyUrl(env, 'HTTP_PROXY'), proxyUrl(env, 'HTTPS_PROXY')]
  if (!httpProxy && !httpsProxy) return undefined
  const { EnvHttpProxyAgent } = await import('undici')
  // Most proxies open tunnels only to port 443, so plain HTTP is sent to the proxy as it is.
  return new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy: variable(env, 'NO_PROXY'), proxyTunnel: false })
}

/**
 * Whether a URL skips the proxy for a reason that undici does not know. A loopback address would mean another machine
 * there, and NO_PROXY may list ranges such as 10.0.0.0/8.
 */
export function skipsProxy(url: string, env: Variables): boolean {
  if (isLoopback(url)) return true
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '')
  const version = isIP(host)
  if (!version) return false
  const [family, maxBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const)
  const ranges = new BlockList()
  for (const [, address = '', bits] of variable(env, 'NO_PROXY').matchAll(/([^,\s]+)\/(\d+)/g)) {
    if (isIP(address) === version && Number(bits) <= maxBits) ranges.addSubnet(address, Number(bits), family)
  }
  return ranges.check(host, family)
}

/** The lower-case spelling wins, as it does in curl. */
function variable(env: Variables, name: string): string {
  return env[name.toLowerCase()]?.trim() || env[name]?.trim() || ''
}

function proxyUrl(env: Variables, name: string): string {
  const value = variable(env, name)
  const url = value && !value.includes('://') ? `http://${value}` : value
  if (!url || (URL.canParse(url) && /^(https?|socks5):/i.test(url))) return url
  // The value is not shown, because it may hold a password.
  throw new Failure('bad_config', `${name} must be a URL such as http://proxy.example.com:3128.`)
}
