import { Refusal } from '../errors.ts'
import { isLoopback } from '../team/exposure.ts'

/** Returns the normalised URL. `httpHosts` are the hosts, with or without a port, that may be reached by plain HTTP. */
export function checkedEndpoint(text: string, localEndpoint: boolean, httpHosts: readonly string[]): string {
  const refuse = (problem: string): Refusal => new Refusal('bad_request', `The endpoint ${problem}`)
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw refuse('must be a URL that starts with https://.')
  const url = new URL(text)
  if (url.username || url.password) throw refuse('must hold no user or password. Save those as credentials.')
  if (url.href.includes('#')) throw refuse('must have no fragment (#).')
  if (url.protocol === 'https:' || httpHosts.includes(url.hostname) || httpHosts.includes(url.host)) return url.href
  if (!isLoopback(url.href)) throw refuse('must use HTTPS, unless its host is listed in PLANHOUSE_EXPORT_HTTP_HOSTS.')
  if (!localEndpoint) throw refuse('uses plain HTTP. Mark it as a local endpoint, or use HTTPS.')
  return url.href
}

/** Gives all spellings of one endpoint the same text. `apiPath` is from the exporter's `ExporterHints`. */
export function canonicalEndpoint(endpoint: string, apiPath: string | undefined): string {
  const { origin } = new URL(endpoint)
  const path = endpoint.slice(origin.length)
  const end = apiPath ? `${path}/`.indexOf(`${apiPath}/`) : -1
  return origin + (end < 0 ? path : path.slice(0, end)).replace(/\/+$/, '')
}
