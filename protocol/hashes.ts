import { fromUint8Array } from 'js-base64'
import { sha256 } from '#sha256'

/** Returns the SHA-256 of a text, as base64url. */
export function digest(text: string): string {
  return fromUint8Array(sha256(new TextEncoder().encode(text)), true)
}

/** What a server keeps in place of a capability or an author's secret. */
export function secretHash(secret: string): string {
  return `sha256:${digest(secret)}`
}

/** The secret with which a browser or a laptop writes in one `place`. The server cannot tell that two have one author. */
export function authorSecretFor(ownSecret: string, place: string): string {
  return digest(`${ownSecret}:${place}`)
}

/** How a space names a person's email to the holders of its links. */
export function emailHashIn(spaceId: string, email: string): string {
  return digest(`${spaceId} ${email}`)
}
