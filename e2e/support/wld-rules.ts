// What stock wld does with a Plan Server's data, stated apart from the product: this file imports none of its code.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto'

const isFilled = (value) => typeof value === 'string' && value.trim() !== ''
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)
const broken = (rules) => Object.keys(rules).filter((name) => !rules[name])

/** The keys for which wld's pull would list a comment as unreadable. Empty if it reads it. */
export function commentFaults(payload) {
  if (!isObject(payload)) return ['payload']
  const { schemaVersion, type, displayName, body, originalText, anchor, createdAt } = payload
  return broken({
    schemaVersion: schemaVersion === 1,
    type: type === 'comment' || type === 'global_comment',
    displayName: isFilled(displayName),
    body: isFilled(body),
    originalText: originalText === undefined || typeof originalText === 'string',
    anchor: anchor === undefined || anchor === null || isObject(anchor),
    createdAt: createdAt === undefined || isFilled(createdAt),
  })
}

/** The same for RunWield's review page, which asks for more. */
export function pageCommentFaults(payload) {
  const { blockId, startOffset, endOffset } = payload.anchor ?? {}
  const hasRange = [startOffset, endOffset].every(Number.isInteger) && startOffset >= 0 && endOffset > startOffset
  return [
    ...commentFaults(payload),
    ...broken({
      createdAt: isFilled(payload.createdAt),
      anchor: payload.type !== 'comment' || (/^block-\d+$/.test(blockId) && hasRange),
    }),
  ]
}

/** All that wld's planner is shown of a comment's payload. Other keys never reach it. */
export function plannerView({ type, displayName, body, originalText, anchor }) {
  return [type, displayName, body, originalText, anchor && JSON.stringify(anchor)].filter(Boolean).join('\n')
}

/** The keys for which wld would refuse a decrypted revision of this space. */
export function planFaults({ planId, title, metadata, body }, space) {
  return broken({
    planId: isFilled(planId) && planId === space.planId,
    title: isFilled(title),
    metadata: isObject(metadata),
    body: isFilled(body),
  })
}

export function readLink(url) {
  const [, server, spaceId, fragment] = /^(https?:\/\/[^?#]+)\/p\/([^/?#]+)#(.*)$/.exec(url)
  const { key, cap, role } = Object.fromEntries(new URLSearchParams(fragment))
  if (!key || !cap || !['reviewer', 'maintainer'].includes(role)) throw new Error('wld would refuse this link')
  return { server, spaceId, key, cap, role }
}

function fromBase64Url(text) {
  if (!/^[\w-]+$/.test(text)) throw new Error('wld would refuse this base64url')
  return Buffer.from(text, 'base64url')
}

export function seal(key, value) {
  const iv = randomBytes(12)
  const cipher = createCipheriv('aes-256-gcm', fromBase64Url(key), iv)
  const sealed = Buffer.concat([iv, cipher.update(JSON.stringify(value)), cipher.final(), cipher.getAuthTag()])
  return sealed.toString('base64url')
}

export function unseal(key, ciphertext) {
  const bytes = fromBase64Url(ciphertext)
  const decipher = createDecipheriv('aes-256-gcm', fromBase64Url(key), bytes.subarray(0, 12))
  decipher.setAuthTag(bytes.subarray(-16))
  return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(12, -16)), decipher.final()]).toString())
}

export function capabilityHash(capability) {
  return `sha256:${createHash('sha256').update(capability).digest('base64url')}`
}

/** Makes the three requests of `wld plans pull`, and throws where it would stop. */
export async function pullAsWld(maintainerUrl) {
  const { server, spaceId, key, cap, role } = readLink(maintainerUrl)
  if (role !== 'maintainer') throw new Error('wld pulls only with a maintainer link')
  const get = async (path) => {
    const response = await fetch(`${server}/api/spaces/${spaceId}${path}`, {
      headers: { authorization: `Bearer ${cap}` },
    })
    if (!response.ok) throw new Error(`wld would stop at HTTP ${response.status}`)
    return response.json()
  }
  const space = await get('')
  const { revision } = await get(`/revisions/${space.latestRevision}`)
  const { comments } = await get(`/revisions/${space.latestRevision}/comments`)
  const plan = unseal(key, revision.payloadCiphertext)
  const faults = planFaults(plan, space)
  if (faults.length > 0) throw new Error(`wld would refuse the Plan's ${faults.join(', ')}`)
  return {
    space,
    plan,
    comments: comments.map((comment) => ({ ...comment, payload: unseal(key, comment.ciphertext) })),
  }
}

/** A prompt after wld has blanked what resembles a secret. */
export function blanked(prompt) {
  return prompt
    .replace(/(Authorization\s*:\s*Bearer\s+)[^\s,}]+/gi, '$1[redacted]')
    .replace(/(cap=)[^\s&#]+/gi, '$1[redacted]')
    .replace(/(key=)[^\s&#]+/gi, '$1[redacted]')
    .replace(/(sha256:)[\w-]+/g, '$1[redacted]')
    .replace(/(?<![\w-])[\w-]{43}(?![\w-])/g, '[redacted-capability]')
}
