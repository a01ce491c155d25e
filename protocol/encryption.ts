import { fromUint8Array, toUint8Array } from 'js-base64'
import { Failure } from './errors.ts'

const ivBytes = 12

type Bytes = Uint8Array<ArrayBuffer>
type Transform = (iv: Bytes, data: Bytes) => Promise<Uint8Array>

/** Seals and opens JSON as wld does: base64url of the IV, the AES-256-GCM ciphertext and the tag. */
export interface Cipher {
  encrypt(value: unknown): Promise<string>
  decrypt(ciphertext: string): Promise<unknown>
  encryptBytes(bytes: Bytes): Promise<string>
  decryptBytes(ciphertext: string): Promise<Bytes>
}

/** Returns 32 random bytes as base64url, for a content key, a capability or an author's secret. */
export function randomSecret(): string {
  return fromUint8Array(crypto.getRandomValues(new Uint8Array(32)), true)
}

/** Makes a UUID v4. Browsers withhold `crypto.randomUUID` from pages served over plain HTTP. */
export function randomId(): string {
  const nibbles = crypto.getRandomValues(new Uint8Array(36))
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (slot, index: number) => {
    const nibble = (nibbles[index] ?? 0) & 15
    return (slot === 'x' ? nibble : (nibble & 3) | 8).toString(16)
  })
}

export async function createCipher(key: string): Promise<Cipher> {
  const [seal, open] = await aesGcm(toUint8Array(key) as Bytes)
  const encryptBytes = async (bytes: Bytes): Promise<string> => {
    const iv = crypto.getRandomValues(new Uint8Array(ivBytes))
    const sealed = await seal(iv, bytes)
    const packed = new Uint8Array(ivBytes + sealed.length)
    packed.set(iv)
    packed.set(sealed, ivBytes)
    return fromUint8Array(packed, true)
  }
  const decryptBytes = async (ciphertext: string): Promise<Bytes> => {
    const packed = toUint8Array(ciphertext) as Bytes
    return (await open(packed.subarray(0, ivBytes), packed.subarray(ivBytes))) as Bytes
  }
  return {
    encryptBytes,
    decryptBytes,
    encrypt: async (value) => encryptBytes(new TextEncoder().encode(JSON.stringify(value))),
    async decrypt(ciphertext) {
      try {
        return JSON.parse(new TextDecoder().decode(await decryptBytes(ciphertext)))
      } catch {
        throw new Failure('wrong_key', 'The key in this link does not open what was shared. Ask for the link again.')
      }
    },
  }
}

async function aesGcm(key: Bytes): Promise<[seal: Transform, open: Transform]> {
  // A page served over plain HTTP, on a LAN or tailnet, has no `crypto.subtle`.
  if (!crypto.subtle) {
    const { gcm } = await import('@noble/ciphers/aes.js')
    return [async (iv, data) => gcm(key, iv).encrypt(data), async (iv, data) => gcm(key, iv).decrypt(data)]
  }
  const imported = await crypto.subtle.importKey('raw', key, 'AES-GCM', false, ['encrypt', 'decrypt'])
  return [
    async (iv, data) => new Uint8Array(await crypto.subtle.encrypt({ name: 'AES-GCM', iv }, imported, data)),
    async (iv, data) => new Uint8Array(await crypto.subtle.decrypt({ name: 'AES-GCM', iv }, imported, data)),
  ]
}
