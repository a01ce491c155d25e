import { randomBytes } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createCipher, randomSecret } from '../encryption.ts'
import { readSession } from './model.ts'
import { maxInflatedBytes, openManifest, packSession, unpackItems } from './wire.ts'

const cipher = await createCipher(randomSecret())
const sessionOf = (texts) =>
  readSession({ items: texts.map((text, index) => ({ id: `0-${index}`, kind: 'user', speaker: 'User', text })) })
const noise = (bytes) => randomBytes(bytes).toString('base64')

async function read(revisions, fetchRevision = async (number) => revisions[number - 1]) {
  const manifest = await openManifest(cipher, revisions.at(-1))
  const items = []
  for await (const batch of unpackItems(manifest, fetchRevision)) items.push(...batch)
  return { header: manifest.header, items }
}

test('any Session comes back as it was, however it is cut into parts', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: 'binary' })),
      fc.integer({ min: 20, max: 400 }),
      async (texts, size) => {
        expect(await read(await packSession(sessionOf(texts), cipher, size))).toEqual(sessionOf(texts))
      },
    ),
    { numRuns: 40 },
  )
})

test('one huge item goes in requests that nginx passes by default', async () => {
  const session = sessionOf([noise(2_000_000)])
  const revisions = await packSession(session, cipher)
  expect(Math.max(...revisions.map(({ length }) => length))).toBeLessThan(750_000)
  expect(await read(revisions)).toEqual(session)
})

test("no part opens with the link's key", async () => {
  const parts = (await packSession(sessionOf([noise(1000)]), cipher, 200)).slice(0, -1)
  for (const part of parts) await expect(cipher.decryptBytes(part)).rejects.toThrow()
  await expect(read(parts)).rejects.toMatchObject({ code: 'wrong_key' })
})

test('the first items are read before the second part has come', async () => {
  const revisions = await packSession(sessionOf(Array.from({ length: 200 }, () => noise(1000))), cipher)
  const onlyFirst = (number) => (number === 1 ? Promise.resolve(revisions[0]) : new Promise(() => {}))
  const { value } = await unpackItems(await openManifest(cipher, revisions.at(-1)), onlyFirst).next()
  expect(value[0].id).toBe('0-0')
})

test('parts that a server swapped are refused, and a failed request keeps its cause', async () => {
  const revisions = await packSession(sessionOf([noise(1000)]), cipher, 200)
  const swapped = revisions.with(1, revisions[2]).with(2, revisions[1])
  await expect(read(swapped)).rejects.toMatchObject({ code: 'damaged_session' })
  await expect(read(revisions, () => Promise.reject({ code: 'forbidden' }))).rejects.toEqual({ code: 'forbidden' })
})

test('parts that inflate past the limit are refused', async () => {
  const key = randomSecret()
  const bomb = gzipSync(Buffer.alloc(maxInflatedBytes + 1, 'a'), { level: 1 })
  const part = await (await createCipher(key)).encryptBytes(bomb)
  const manifest = await cipher.encrypt({ format: 'planhouse.session', version: 1, key, parts: [part.slice(0, 16)] })
  await expect(read([part, manifest])).rejects.toMatchObject({ code: 'too_large' })
})

test('a Plan, or a Session of a later version, is named as such', async () => {
  await expect(read([await cipher.encrypt({ title: 'A Plan' })])).rejects.toMatchObject({ code: 'not_a_session' })
  const later = await cipher.encrypt({ format: 'planhouse.session', version: 2 })
  await expect(read([later])).rejects.toMatchObject({ code: 'newer_session' })
})

test('any JSON reads as a Session whose items have distinct ids that are safe in a URL', () => {
  const value = fc.jsonValue({ maxDepth: 2 })
  const item = fc.record({
    id: fc.oneof(value, fc.constant('0-1')),
    kind: fc.oneof(value, fc.constantFrom('user', 'tool', 'poll')),
    text: value,
    input: value,
    images: value,
    time: value,
  })
  fc.assert(
    fc.property(value, fc.array(fc.oneof(item, value)), (header, items) => {
      const ids = readSession({ header, items }).items.map(({ id }) => id)
      expect(new Set(ids).size).toBe(items.length)
      for (const id of ids) expect(id).toMatch(/^[x\d-]+$/)
      expect(readSession(header).header.totals.cost).toEqual({ sum: null, missing: 0 })
    }),
  )
})

test('an item of a kind from a later version keeps its place, and an SVG is no image', () => {
  const images = [{ mimeType: 'image/svg+xml', data: 'AAAA' }]
  const { items } = readSession({
    items: [
      { id: '1-2', segment: 1, kind: 'poll' },
      { id: '1-3', kind: 'user', images },
    ],
  })
  expect(items).toMatchObject([{ id: '1-2', segment: 1, kind: 'unknown', type: 'poll' }, { images: [null] }])
})
