import { hash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

export function bearerToken({ headers }: IncomingMessage): string | undefined {
  return /^bearer\s+(\S.*)$/i.exec(headers.authorization ?? '')?.[1]
}

/** Gives the same as the protocol's `secretHash`, with Node's faster SHA-256, because it runs on every request. */
export function hashSecret(secret: string): string {
  return `sha256:${hash('sha256', secret, 'base64url')}`
}

/** Compares hashes, so that the time taken does not tell how much of a guess was right. */
export function isSameSecret(given: string, expected: string): boolean {
  return hashSecret(given) === hashSecret(expected)
}
