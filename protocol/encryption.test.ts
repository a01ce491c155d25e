import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { capture, capturedSpace, vectors } from '../e2e/support/captured-plan.ts'
import { capabilityHash, seal, unseal } from '../e2e/support/wld-rules.ts'
import { createCipher, randomId, randomSecret } from './encryption.ts'
import { secretHash } from './hashes.ts'

const key = capturedSpace.contentKey
afterEach(() => vi.unstubAllGlobals())

describe.each(['with', 'without'])('%s crypto.subtle', (mode) => {
  const cipherFor = (secret) => {
    if (mode === 'without') vi.stubGlobal('crypto', { getRandomValues: crypto.getRandomValues.bind(crypto) })
    return createCipher(secret)
  }

  test('each ciphertext that wld and its page made decrypts to its recorded plaintext', async () => {
    const cipher = await cipherFor(key)
    const opened = await Promise.all(vectors.map(({ ciphertext }) => cipher.decrypt(ciphertext).catch(() => null)))
    expect(opened).toEqual(vectors.map(({ plaintext }) => plaintext))
    expect(opened.filter(Boolean)).toHaveLength(19)
  })

  test('any JSON passes between us and wld, both ways', async () => {
    const cipher = await cipherFor(key)
    await fc.assert(
      fc.asyncProperty(fc.jsonValue({ stringUnit: 'binary' }), async (value) => {
        const json = JSON.stringify(value)
        expect(JSON.stringify(unseal(key, await cipher.encrypt(value)))).toBe(json)
        expect(JSON.stringify(await cipher.decrypt(seal(key, value)))).toBe(json)
      }),
    )
  })

  test('a changed byte, a cut, junk or another key is refused', async () => {
    const cipher = await cipherFor(key)
    const bytes = Buffer.from(await cipher.encrypt({ body: 'text' }), 'base64url')
    const flipped = [...bytes.keys()].map((at) => Buffer.from(bytes.with(at, bytes[at] ^ 1)))
    const cut = [...bytes.keys()].map((at) => bytes.subarray(0, at))
    const damaged = [...flipped, ...cut].map((each) => each.toString('base64url'))
    for (const ciphertext of [...damaged, '%%%', seal(randomSecret(), 1)]) {
      await expect(cipher.decrypt(ciphertext)).rejects.toMatchObject({ code: 'wrong_key' })
    }
  })

  test('the same text never encrypts the same way twice', async () => {
    const cipher = await cipherFor(key)
    expect(await cipher.encrypt('text')).not.toBe(await cipher.encrypt('text'))
  })
})

test('a capability hashes as wld hashes it', () => {
  const { capabilities } = JSON.parse(capture.exchanges.find(({ step }) => step === 'share').request.body)
  for (const { scope, capabilityHash: recorded } of capabilities) {
    expect(secretHash(capturedSpace[`${scope}Capability`])).toBe(recorded)
  }
  expect(secretHash('𠮷')).toBe(capabilityHash('𠮷'))
})

test('secrets and request ids have the form that wld and its server demand, and do not repeat', () => {
  const [secrets, ids] = [randomSecret, randomId].map((make) => Array.from({ length: 200 }, make))
  for (const secret of secrets) expect(secret).toMatch(/^[\w-]{43}$/)
  for (const id of ids) expect(id).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
  expect(new Set([...secrets, ...ids]).size).toBe(400)
})
