import * as v from 'valibot'
import { Name } from './names.ts'

/**
 * `POST /api/collector/connect` uses up an invite, and answers with `Connected`. It is 401 if the invite is used,
 * expired or withdrawn, and 409 while the invite of a `ConnectRequest` waits for its code to be confirmed.
 */
export const Connect = v.object({
  invite: v.string('must be a string'),
  deviceName: Name,
  /** The laptop's user name. It is used only if the invite names nobody, and always makes a new Person. */
  personName: Name,
  /** The token of this laptop's earlier connection, if it has one. That device is revoked. */
  previousToken: v.optional(v.string('must be a string')),
})
export type Connect = v.InferOutput<typeof Connect>

/** `POST /api/collector/connect-requests` asks for an invite that works once a signed-in person confirms its code. */
export const ConnectRequest = v.object({ deviceName: Name })
export const ConnectRequested = v.object({
  invite: v.string(),
  code: v.string(),
  /** The page where the code is typed. */
  url: v.string(),
  expiresAt: v.string(),
})
export type ConnectRequested = v.InferOutput<typeof ConnectRequested>

const named = v.object({ id: v.string(), name: v.string() })

export const Connected = v.object({
  /** The bearer token for the other collector routes, which answer 401 once the device is revoked. */
  token: v.string(),
  device: named,
  person: named,
})
export type Connected = v.InferOutput<typeof Connected>
