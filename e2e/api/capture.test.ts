import { expect, test } from 'vitest'
import { capture, capturedSpace } from '../support/captured-plan.ts'
import { serve } from '../support/processes.ts'
import { unseal } from '../support/wld-rules.ts'
import { request } from './support/requests.ts'

const isTime = (value) => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/.test(value)

/** Holds `actual` to every key of `recorded`. An id or time is learnt once, and must then stay the same. */
function expectAsRecorded(actual, recorded, mapped, place) {
  if (Array.isArray(recorded)) expect(actual, place).toHaveLength(recorded.length)
  if (typeof recorded === 'object' && recorded !== null) {
    for (const key of Object.keys(recorded)) expectAsRecorded(actual?.[key], recorded[key], mapped, `${place}.${key}`)
    return
  }
  if (!mapped.has(recorded) && /\.(id|spaceId|\w+At)$/.test(place)) {
    if (isTime(recorded)) expect(actual, place).toSatisfy(isTime)
    else expect(actual, place).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/)
    mapped.set(recorded, actual)
  }
  expect(actual, place).toBe(mapped.get(recorded) ?? recorded)
}

test('the recorded traffic of wld and its review page replays', async () => {
  const server = await serve({ RUNWIELD_REMOTE_MAX_REQUEST_BYTES: String(capture.server.maxRequestBytes) })
  const mapped = new Map()
  const stored = new Map()
  for (const { n, step, request: sent, response: recorded } of capture.exchanges) {
    const path = sent.path.replace(/[\da-f-]{36}/g, (id) => mapped.get(id) ?? id)
    const reply = await request(server.url + path, { ...sent, body: sent.body ?? undefined })
    const place = `${n} (${step})`
    expect(reply.status, place).toBe(recorded.status)
    expect(Object.fromEntries(reply.headers), place).toMatchObject(recorded.headers)
    if (reply.status >= 400)
      expect(reply.body, place).toEqual({ ...recorded.body, message: expect.stringMatching(/\w/) })
    else expectAsRecorded(reply.body, recorded.body, mapped, place)

    const entry = capture.plaintexts.find(({ exchange }) => exchange === n)
    if (entry) stored.set(entry, await readBack(server, entry, mapped))
  }

  expect(stored.size).toBe(capture.plaintexts.length)
  for (const [{ plaintext }, ciphertext] of stored) {
    const open = () => unseal(capturedSpace.contentKey, ciphertext)
    if (plaintext) expect(open()).toEqual(plaintext)
    else expect(open).toThrow('unable to authenticate')
  }
})

async function readBack(server, { kind, spaceId, revision, commentId }, mapped) {
  const url = `${server.url}/api/spaces/${mapped.get(spaceId)}/revisions/${revision}`
  const read = async (path) => (await request(url + path, { capability: capturedSpace.reviewerCapability })).body
  if (kind === 'plan') return (await read('')).revision.payloadCiphertext
  return (await read('/comments')).comments.find(({ id }) => id === mapped.get(commentId)).ciphertext
}
