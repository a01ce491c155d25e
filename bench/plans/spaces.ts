import { randomBytes, randomUUID } from 'node:crypto'
import { randomSecret } from '../../protocol/encryption.ts'
import { secretHash } from '../../protocol/hashes.ts'

export interface Call {
  path: string
  capability: string
  /** Makes it a POST. */
  body?: object
}

/** A space's path and its maintainer's capability. */
export type BenchSpace = Omit<Call, 'body'>

/** As long as real ciphertext, and as hard to compress. */
export function ciphertext(length: number): string {
  return randomBytes(length).toString('base64url').slice(0, length)
}

/** An inline comment of a sentence or two, with its anchor. */
export function newComment(): { ciphertext: string } {
  return { ciphertext: ciphertext(500) }
}

export function call(space: BenchSpace, path: string, body?: object): Call {
  return { ...space, path: space.path + path, body }
}

export async function send(url: string, { path, capability, body }: Call): Promise<Buffer> {
  const headers = { authorization: `Bearer ${capability}` }
  const response = await fetch(url + path, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) })
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`)
  return Buffer.from(await response.arrayBuffer())
}

export async function createSpace(url: string, { planBytes = 20_000, comments = 0 } = {}): Promise<BenchSpace> {
  const capability = randomSecret()
  const body = {
    planId: randomUUID(),
    initialRevision: { payloadCiphertext: ciphertext(planBytes) },
    capabilities: [
      { scope: 'reviewer', capabilityHash: secretHash(randomSecret()) },
      { scope: 'maintainer', capabilityHash: secretHash(capability) },
    ],
  }
  const { spaceId } = JSON.parse(String(await send(url, { path: '/api/spaces', capability, body })))
  const space = { path: `/api/spaces/${spaceId}`, capability }
  for (let left = comments; left > 0; left -= 50) {
    const post = (): Promise<Buffer> => send(url, call(space, '/revisions/1/comments', newComment()))
    await Promise.all(Array.from({ length: Math.min(left, 50) }, post))
  }
  return space
}
