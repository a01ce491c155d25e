// How a collector and a server find out whether they can talk. Every version must keep to this file's header and code.
import { Refusal } from '../errors.ts'
import { installAdvice } from '../team/install.ts'

/** On every request of a collector. Without it, the protocol is 1. */
export const protocolHeader = 'planhouse-protocol'

/**
 * A collector speaks `newest`, and a server all from `oldest`. Raise `newest` when an older server would misread a
 * request, and `oldest` when this one no longer reads the older form. A field that may be ignored needs neither.
 */
export const protocols = { oldest: 1, newest: 2 }

/** The server writes the whole message, because an old collector can only pass it on. */
export function requireKnownProtocol(header: string | string[] | undefined, server: string): void {
  if (header !== undefined && !/^\d{1,6}$/.test(String(header))) {
    throw new Refusal('bad_request', `The ${protocolHeader} header must be a whole number.`)
  }
  const spoken = Number(header ?? 1)
  const { oldest, newest } = protocols
  if (spoken >= oldest && spoken <= newest) return
  const problem =
    spoken < oldest
      ? `This collector is too old for the server: it speaks protocol ${spoken}, and the server needs ${oldest} or later. Upgrade it`
      : `This collector is newer than the server: it speaks protocol ${spoken}, and the server at most ${newest}. ` +
        "Ask the owner to upgrade the server, or install the server's version"
  throw new Refusal('conflict', `${problem}, and it goes on from where it stopped:\n${installAdvice(server)}`)
}
