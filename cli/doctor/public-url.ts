import { sendDirectly } from '../../client/transport.ts'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import type { Reply } from '../../protocol/plans/client.ts'
import { isLoopback } from '../../protocol/team/exposure.ts'
import type { Echo } from '../../protocol/team/probes.ts'
import { isInImage } from '../config/home.ts'
import { type CheckFinding, failure, ok, skipped, warning } from './findings.ts'
import { askEcho, type Echoed, type Probe, probePatienceMs, proberOf } from './probe.ts'

export interface ServerAddresses {
  publicUrl: string
  /** Reaches the server without going through a proxy. */
  directUrl: string
}

/** This installation, reached through its public URL. */
export interface Reached {
  url: string
  probe: Probe
  echo: Echo
  replyHeaders: Reply['headers']
}

/** Making a pass needs the database. Without one, this can tell only whether some Planhouse answers. */
export async function checkPublicUrl(
  place: ServerAddresses,
  pass = '',
): Promise<{ finding: CheckFinding; reached?: Reached }> {
  const probe = proberOf(place.publicUrl, pass)
  let echoed: Echoed
  try {
    echoed = await askEcho(probe)
  } catch (error) {
    if (isInImage(process.env) && isLoopback(place.publicUrl) && (await isServing(place))) {
      return { finding: skipped(`The server runs. ${place.publicUrl} is on the host, out of this container's reach.`) }
    }
    const isLate = error instanceof Error && hasCode(error.cause, 'ABORT_ERR')
    const message = isLate ? `${place.publicUrl} gives no reply within ${probePatienceMs / 1000} s.` : messageOf(error)
    return { finding: failure(message.replace(/ Check that the server.*/, ''), await fixOfSilence(place)) }
  }
  const { echo, response } = echoed
  if (!echo) return { finding: await explainStranger(place, echoed, pass) }
  return {
    finding: judgeReached(place.publicUrl, echo),
    reached: { url: place.publicUrl, probe, echo, replyHeaders: response.headers },
  }
}

function judgeReached(url: string, echo: Echo): CheckFinding {
  const message = `${url} reaches this installation`
  if (echo.publicUrl !== url) {
    return warning(
      `${message}, but the server puts ${echo.publicUrl} in its links.`,
      'Set PLANHOUSE_PUBLIC_URL to what people open, and restart the server.',
    )
  }
  return ok(isLoopback(url) ? `${message}, from this machine only.` : `${message}.`)
}

async function explainStranger(
  place: ServerAddresses,
  { response, refusal }: Echoed,
  pass: string,
): Promise<CheckFinding> {
  const { status, headers } = response
  const url = place.publicUrl
  if (refusal === 'unauthorized' && !pass) {
    return skipped(`A Planhouse answers at ${url}. Without the database, there is no telling which.`)
  }
  if (refusal === 'unauthorized') {
    return failure(
      `${url} reaches a Planhouse with another database, or its proxy drops query strings.`,
      `Point the name and the proxy at this server, ${place.directUrl}, or correct PLANHOUSE_PUBLIC_URL.`,
    )
  }
  if (refusal === 'unavailable') {
    return failure(`The Planhouse at ${url} cannot use its database.`, "See that server's log.")
  }
  if (status >= 300 && status < 400) {
    return failure(
      `${url} redirects to ${headers.get('location')?.replace(/(\/api\/doctor|\?).*/, '')}, and wld follows no redirect.`,
      'Set PLANHOUSE_PUBLIC_URL to the final address. If that is a sign-in page, exempt Planhouse from it.',
    )
  }
  if (status === 401 || status === 403) {
    return failure(
      `Something in front of ${url} refuses with HTTP ${status}, and would refuse wld and collectors too.`,
      "Take the proxy's own sign-in or address rule off this path.",
    )
  }
  const danger = status === 404 ? ' On a 404, "wld plans unshare" wipes its keys and leaves the Plan shared.' : ''
  return failure(`${url} answers with HTTP ${status}, and not as this server does.${danger}`, await fixOfSilence(place))
}

async function isServing({ directUrl }: ServerAddresses): Promise<boolean> {
  const health = await sendDirectly(`${directUrl}/healthz`, { signal: AbortSignal.timeout(probePatienceMs) })
    .then((response) => response.json())
    .catch(() => undefined)
  return Object(health).ok === true
}

async function fixOfSilence(place: ServerAddresses): Promise<string> {
  const { directUrl } = place
  return (await isServing(place))
    ? `The server runs at ${directUrl}. Check the name, the firewall, the proxy's target and path, and PLANHOUSE_PUBLIC_URL.`
    : `No server answers at ${directUrl}. Start "planhouse serve", or see its log for why it stopped.`
}
