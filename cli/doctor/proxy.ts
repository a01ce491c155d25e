// Checks the proxy between the public URL and the server, by what it does to real requests.
import { networkInterfaces } from 'node:os'
import ipaddr from 'ipaddr.js'
import type { Sql } from '../../db/connection.ts'
import { findSharedAddress } from '../../db/monitoring/readings.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { isLoopback } from '../../protocol/team/exposure.ts'
import { type Echo, probedHeaders } from '../../protocol/team/probes.ts'
import { isWithin } from '../../server/http/networks.ts'
import { jsonHeaders } from '../../server/http/replies.ts'
import { type CheckFinding, failure, ok, together, warning } from './findings.ts'
import { askEcho, firstHop, proberOf } from './probe.ts'
import type { Reached } from './public-url.ts'

const hasProxy = (echo: Echo): boolean => echo.connection !== firstHop || echo.forwardedFor !== null

export async function checkHeaders({ url, probe, echo, replyHeaders }: Reached): Promise<CheckFinding> {
  const dropped = Object.keys(probedHeaders).filter((name) => !echo.headers.includes(name))
  const altered = Object.entries(jsonHeaders).filter(([name, value]) => !replyHeaders.get(name)?.includes(value))
  const again = await askEcho(probe).catch(() => undefined)
  const refused = await askEcho(proberOf(url, 'none')).catch(() => undefined)
  const problems = [
    dropped.length > 0 &&
      failure(
        `These request headers do not reach the server: ${dropped.join(', ')}.`,
        'Make the proxy pass them on unchanged (nginx: remove their proxy_set_header).',
      ),
    altered.length > 0 &&
      warning(
        `These reply headers are removed or replaced: ${altered.map(([name]) => name).join(', ')}.`,
        "Make the proxy keep the server's own (nginx: remove their proxy_hide_header).",
      ),
    refused?.refusal !== 'unauthorized' &&
      failure(
        "The proxy replaces the server's refusals, so nobody learns their cause. If one becomes a 404, wld wipes its keys.",
        'Make it pass errors on as they are (nginx: proxy_intercept_errors off).',
      ),
    again?.echo?.nonce === echo.nonce &&
      failure(
        "The proxy caches replies that forbid it, so one person's reply can go to another.",
        'Turn its cache off for this path (nginx: proxy_cache off).',
      ),
  ]
  const sound = hasProxy(echo) ? 'They pass both ways, and nothing is cached.' : 'There is no HTTP proxy in between.'
  return together(
    problems.filter((problem) => problem !== false),
    ok(sound),
  )
}

export async function checkBuffering({ probe }: Reached): Promise<CheckFinding> {
  const firstEvent = async (): Promise<boolean> => {
    // A browser accepts compression, and a proxy that compresses may hold events back.
    const { body, headers } = await probe('stream', { headers: { 'accept-encoding': 'gzip' } })
    const plain = headers.get('content-encoding') === 'gzip' ? body?.pipeThrough(new DecompressionStream('gzip')) : body
    for await (const text of plain?.pipeThrough(new TextDecoderStream()) ?? []) return text.startsWith('data')
    return false
  }
  if (await firstEvent().catch(() => false)) return ok('An event stream is passed on at once.')
  return failure(
    'The proxy holds event streams back, so open pages do not learn of new comments.',
    'Turn off its buffering and compression of text/event-stream (nginx: proxy_buffering off; Caddy: flush_interval -1).',
  )
}

export async function checkBodyLimit({ probe, echo: { maxRequestBytes } }: Reached): Promise<CheckFinding> {
  const size = formatBytes(maxRequestBytes)
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, signal: null }
  // A proxy that refuses may close before the body is sent, and its answer is then lost.
  const response = await probe('body', { ...request, body: '{}'.padEnd(maxRequestBytes) }).catch(() => undefined)
  if (response?.status === 200) return ok(`A request of ${size}, the server's limit, gets through.`)
  return failure(
    `A request of ${size}, which the server allows, ${response ? `gets HTTP ${response.status}` : 'is cut off'}.`,
    `Raise the proxy's limit (nginx: client_max_body_size ${Math.ceil(maxRequestBytes / 2 ** 20)}m; Caddy: request_body max_size).`,
  )
}

// This address is from the range that is reserved for documentation. It is only ever the text of a header.
const madeUpAddress = '203.0.113.77'
const forwardFix =
  'Make the proxy add the client to it (nginx: proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for).'

export async function checkAddresses({ probe, echo }: Reached, sql: Sql): Promise<CheckFinding> {
  const { peer, address, forwardedFor } = echo
  if (hasProxy(echo)) {
    if (forwardedFor === null) {
      const effect = echo.mayCreate ? 'anyone who reaches it may create spaces' : 'all share one write limit'
      return failure(`The proxy sends no X-Forwarded-For. Everyone looks like ${peer}, so ${effect}.`, forwardFix)
    }
    if (!echo.isPeerTrusted) {
      return failure(
        `The server does not trust the proxy, so everyone looks like ${peer}.`,
        `Add ${peer} to PLANHOUSE_TRUSTED_PROXIES.`,
      )
    }
    if (!address) return failure("The proxy's X-Forwarded-For names no address.", forwardFix)
    const forged = await askEcho(probe, { 'x-forwarded-for': madeUpAddress }).catch(() => undefined)
    if (forged?.echo?.forwardedFor?.endsWith(madeUpAddress)) {
      return failure("The proxy passes on a client's own X-Forwarded-For, so anyone can claim any address.", forwardFix)
    }
  }
  const shared = await findSharedAddress(sql, new Date())
  const mask = [shared, isLoopback(echo.publicUrl) || isOwn(address) ? undefined : address].find(isPrivate)
  if (!mask) return ok(`The server sees this machine as ${address}.`)
  return warning(
    `${mask === shared ? 'Every laptop' : 'This machine'} is seen as ${mask}. If that is a gateway or a container's ` +
      'port forwarder, the server takes everyone behind it for one private client.',
    'See whether sign-ins from elsewhere show their own address in the audit list. If not, run the proxy on the ' +
      "host's network, or narrow PLANHOUSE_CREATE_FROM.",
  )
}

function isPrivate(address: string | null | undefined): boolean {
  return !!address && isWithin(ipaddr.parse(address), ['private'])
}

function isOwn(address: string | null): boolean {
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some((own) => own.address === address))
}
