import { Refusal } from '../errors.ts'
import { isLoopback } from '../team/exposure.ts'

/** The normalised URL. `httpHosts` are the hosts, with or without a port, that the server's settings allow plain HTTP. */
export function checkedEndpoint(text: string, localEndpoint: boolean, httpHosts: readonly string[]): string {
  const refuse = (problem: string): Refusal => new Refusal('bad_request', `The endpoint ${problem}`)
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw refuse('must be a URL that starts with https://.')
  const url = new URL(text)
  if (url.username || url.password) throw refuse('must hold no user or password. Save those as credentials.')
  if (url.href.includes('#')) throw refuse('must have no fragment (#).')
  if (url.protocol === 'https:' || httpHosts.includes(url.hostname) || httpHosts.includes(url.host)) return url.href
  if (!isLoopback(url.href)) throw refuse('must use HTTPS, unless its host is listed in PLANHOUSE_EXPORT_HTTP_HOSTS.')
  if (!localEndpoint) throw refuse('uses plain HTTP. Mark it as a local endpoint (--local-endpoint), or use HTTPS.')
  return url.href
}

/** One spelling for the endpoints that lead to one place, so that they share their fences. */
export function fencedAs(endpoint: string, exporterId: string): string {
  // Langfuse's exporter takes an API path for the base before it.
  const base = exporterId === 'langfuse' ? endpoint.replace(/(?<!\/)\/api\/public(\/.*)?$/, '') : endpoint
  return base.replace(/\/+$/, '')
}
