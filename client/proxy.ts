import type { EnvHttpProxyAgent } from 'undici'
import { Failure } from '../protocol/errors.ts'

type Variables = Record<string, string | undefined>

/** Returns undici's agent for the proxies that the variables name, or undefined if they name none. */
export async function createProxyAgent(env: Variables): Promise<EnvHttpProxyAgent | undefined> {
  const [httpProxy, httpsProxy] = [proxyUrl(env, 'HTTP_PROXY'), proxyUrl(env, 'HTTPS_PROXY')]
  if (!httpProxy && !httpsProxy) return undefined
  const { EnvHttpProxyAgent } = await import('undici')
  // Most proxies open tunnels only to port 443, so plain HTTP is sent to the proxy as it is.
  return new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy: variable(env, 'NO_PROXY'), proxyTunnel: false })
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
