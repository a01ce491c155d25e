// Speaks the Plan API with fetch alone, so that no test leans on the client that it should prove.
import { randomBytes, randomUUID } from 'node:crypto'
import { expect, vi } from 'vitest'
import { atEnd } from '../../support/cleanup.ts'
import { capabilityHash } from '../../support/wld-rules.ts'

export const secret = () => randomBytes(32).toString('base64url')
export const noise = (length) => randomBytes(length).toString('base64url').slice(0, length)
export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)))

/** A `body` makes it a POST, and is sent as it is if it is a string. `outcome` is "200" or "403 forbidden". */
export async function request(url, { method, capability, body, headers } = {}) {
  const response = await fetch(url, {
    method: method ?? (body === undefined ? 'GET' : 'POST'),
    headers: { ...(capability && { authorization: `Bearer ${capability}` }), ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
    redirect: 'manual',
  })
  const text = await response.text()
  const reply = text && response.headers.get('content-type') === 'application/json' ? JSON.parse(text) : text
  const { status } = response
  return { status, headers: response.headers, body: reply, outcome: `${status} ${reply.error ?? ''}`.trim() }
}

export const outcomeOf = async (reply) => (await reply).outcome

/** How often each outcome occurs. */
export function tally(replies) {
  const counts = {}
  for (const { outcome } of replies) counts[outcome] = (counts[outcome] ?? 0) + 1
  return counts
}

export function newSpace({ reviewer = secret(), maintainer = secret(), payloadCiphertext = noise(60), ...rest } = {}) {
  const capabilities = Object.entries({ reviewer, maintainer }).map(([scope, capability]) => ({
    scope,
    capabilityHash: capabilityHash(capability),
  }))
  return { planId: randomUUID(), initialRevision: { payloadCiphertext }, capabilities, ...rest }
}

export const create = (server, body = newSpace(), headers = {}) =>
  request(`${server.url}/api/spaces`, { body, headers })

export const replay = (server, key, body) =>
  request(`${server.url}/api/spaces/replay`, { body, headers: key ? { 'idempotency-key': key } : {} })

/** Shares a Plan as current wld does. `replay` sends that request again. */
export async function share(server, fields = {}) {
  const [reviewer, maintainer, key] = [secret(), secret(), randomUUID()]
  const body = newSpace({ reviewer, maintainer, ...fields })
  const { outcome, body: space } = await replay(server, key, body)
  expect(outcome).toBe('201')
  return {
    space,
    sent: body,
    reviewer: holder(server, space.spaceId, reviewer),
    maintainer: holder(server, space.spaceId, maintainer),
    replay: (changes) => replay(server, key, { ...body, ...changes }),
  }
}

/** Someone with a link. */
export function holder(server, spaceId, capability, headers = {}) {
  const url = `${server.url}/api/spaces/${spaceId}`
  const get = (path = '') => request(url + path, { capability, headers })
  const post = (path, body = {}) => request(url + path, { capability, body, headers })
  const added = async (path, body, name) => {
    const reply = await post(path, body)
    expect(reply.outcome).toBe('201')
    return reply.body[name]
  }
  return {
    url,
    capability,
    get,
    post,
    with: (headers) => holder(server, spaceId, capability, headers),
    via: (other) => holder(other, spaceId, capability),
    comment: (fields) => added('/comments', { ciphertext: noise(40), ...fields }, 'comment'),
    push: () => added('/revisions', { payloadCiphertext: noise(60) }, 'revision'),
    comments: async (revision = 1) => (await get(`/revisions/${revision}/comments`)).body.comments,
    version: async () => (await get('/changes')).body.version,
    async invite(scope = 'reviewer') {
      const invited = secret()
      const sent = { scope, capabilityHash: capabilityHash(invited), labelCiphertext: noise(40) }
      return { ...holder(server, spaceId, invited), sent, link: await added('/links', sent, 'link') }
    },
    follow: () => follow(`${url}/events`, { ...headers, authorization: `Bearer ${capability}` }),
  }
}

/** An event stream. `versions` grows as events come, and `ended` resolves when the server ends it. */
async function follow(url, headers) {
  const leaving = new AbortController()
  const response = await fetch(url, { headers, signal: leaving.signal })
  expect(response.status).toBe(200)
  const versions = []
  const ended = (async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      for (const [, version] of text.matchAll(/^data: (\d+)\n\n/gm)) versions.push(Number(version))
    }
  })()
  ended.catch(() => {})
  atEnd(() => leaving.abort())
  // Sooner than a heartbeat, which would hide a lost notification.
  const reaches = (version) => vi.waitFor(() => expect(versions.at(-1)).toBe(version), { timeout: 8000, interval: 10 })
  return { headers: response.headers, versions, ended, reaches }
}
