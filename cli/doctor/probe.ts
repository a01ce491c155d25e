import * as v from 'valibot'
import { sendDirectly } from '../../client/transport.ts'
import type { Reply } from '../../protocol/plans/client.ts'
import { Echo, probedHeaders } from '../../protocol/team/probes.ts'

export const probePatienceMs = 5000

/** A proxy replaces the Connection header, so this arrives only where there is none. */
export const firstHop = 'close, x-first-hop'

export type Probe = (name: 'echo' | 'stream' | 'body', init?: RequestInit) => Promise<Reply>

export function proberOf(url: string, pass: string): Probe {
  return (name, init) =>
    sendDirectly(`${url}/api/doctor/${name}?pass=${pass}`, { signal: AbortSignal.timeout(probePatienceMs), ...init })
}

export interface Echoed {
  response: Reply
  /** Undefined if something else answered. */
  echo: Echo | undefined
  /** The error code, if a Planhouse server refused the request. */
  refusal: unknown
}

export async function askEcho(probe: Probe, extraHeaders = {}): Promise<Echoed> {
  const response = await probe('echo', { headers: { ...probedHeaders, connection: firstHop, ...extraHeaders } })
  const body = await response.json().catch(() => undefined)
  return { response, echo: v.is(Echo, body) ? body : undefined, refusal: Object(body).error }
}
