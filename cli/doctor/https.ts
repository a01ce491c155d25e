import { once } from 'node:events'
import { isIP } from 'node:net'
import { connect } from 'node:tls'
import { messageOf } from '../../protocol/errors.ts'
import { isExposed } from '../../protocol/team/exposure.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { localTime } from '../team/format.ts'
import { type CheckFinding, failure, ok, skipped, warning } from './findings.ts'
import { probePatienceMs } from './probe.ts'

export async function checkHttps(publicUrl: string): Promise<CheckFinding> {
  if (isExposed(publicUrl)) {
    return warning(
      'The public URL is plain HTTP. Whoever is on the network path can read tokens, and alter the page that handles keys.',
      'Put a proxy with a certificate in front, and set PLANHOUSE_PUBLIC_URL to its https:// address.',
    )
  }
  const { protocol, hostname, port } = new URL(publicUrl)
  if (protocol === 'http:') return ok('Not needed: the public URL never leaves this machine.')
  const host = hostname.replace(/^\[|\]$/g, '')
  // Nothing is sent, so a bad certificate can be looked at.
  const options = { host, port: Number(port || 443), rejectUnauthorized: false }
  const socket = connect({ ...options, ...(!isIP(host) && { servername: host }) })
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(probePatienceMs) })
    if (!socket.authorized) {
      return failure(
        `The certificate is not accepted: ${socket.authorizationError}.`,
        `Install a current certificate for ${host}, with its full chain. For your own authority, set NODE_EXTRA_CA_CERTS.`,
      )
    }
    const { valid_from, valid_to } = socket.getPeerCertificate()
    return judgeExpiry(new Date(valid_from), new Date(valid_to), new Date())
  } catch (error) {
    return skipped(`No TLS connection could be made: ${messageOf(error).trim()}.`)
  } finally {
    socket.destroy()
  }
}

/** Some certificates last only hours. They are renewed with a third of their time left, so with a sixth left a renewal has failed. */
export function judgeExpiry(from: Date, to: Date, now: Date): CheckFinding {
  const message = `The certificate is valid until ${localTime(to)}.`
  const isDue = +to - +now < Math.min(14 * dayMs, (+to - +from) / 6)
  return isDue ? warning(message, 'Renew it, and find out why that did not happen by itself.') : ok(message)
}
