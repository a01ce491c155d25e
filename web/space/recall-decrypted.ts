import type { Cipher } from '../../protocol/encryption.ts'
import { recall } from '../ui/storage.ts'

/** Reads what this browser stored encrypted with a space's key. It is undefined if it is missing or damaged. */
export function recallDecrypted<T>(cipher: Cipher, key: string): Promise<T | undefined> {
  return cipher.decrypt(recall(key) ?? '').catch(() => undefined) as Promise<T | undefined>
}
