// A Plan's images as the server stores them: encrypted attachments, under ids that tell it nothing.

import { bytesToHex, concatBytes } from '@noble/hashes/utils.js'
import { sha256 } from '#sha256'
import type { Cipher } from '../encryption.ts'
import { Failure } from '../errors.ts'
import { digest } from '../hashes.ts'
import type { ImageEntry } from './bundle.ts'
import type { SpaceClient } from './client.ts'

export const imageName = /\.(png|apng|jpe?g|gif|webp|avif|svg|bmp|ico)$/i

// An image is stored in parts of this size, so that each fits the default limit of a request once it is encrypted.
const partBytes = 2 * 1024 * 1024

type ImageContent = Pick<ImageEntry, 'hash' | 'size'>

export interface ImagePart {
  id: string
  start: number
  end: number
}

/** The ids depend on the key, so the server cannot recognise a well-known image, nor one that two Plans share. */
export function partsOf(key: string, { hash, size }: ImageContent): ImagePart[] {
  return Array.from({ length: Math.ceil(size / partBytes) }, (_, index) => ({
    id: digest(`image:${hash}:${index}:${key}`),
    start: index * partBytes,
    end: (index + 1) * partBytes,
  }))
}

export interface ImageSource {
  client: SpaceClient
  cipher: Cipher
}

/** Fetches an image, and refuses any bytes but those whose hash the revision holds. */
export async function fetchImage({ client, cipher }: ImageSource, image: ImageContent): Promise<Uint8Array> {
  const altered = new Failure('wrong_image', 'The stored image is not the one that this revision names.')
  const parts: Uint8Array[] = []
  for (const { id } of partsOf(client.key, image)) {
    parts.push(await cipher.decryptBytes(await client.attachment(id)).catch(() => Promise.reject(altered)))
  }
  const bytes = concatBytes(...parts)
  if (bytesToHex(sha256(bytes)) !== image.hash || !imageTypeOf(bytes)) throw altered
  return bytes
}

const signatures = Object.entries({
  png: /^\x89PNG\r\n/,
  jpeg: /^\xff\xd8\xff/,
  gif: /^GIF8[79]a/,
  webp: /^RIFF.{4}WEBP/s,
  avif: /^.{4}ftypavi[fs]/s,
  bmp: /^BM.{4}\0{4}/s,
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern is one of bytes
  'x-icon': /^\0\0\x01\0/,
  'svg+xml': /^(?:\xef\xbb\xbf)?\s*(?:<[?!].*)?<svg[\s>]/s,
})

/** The media type that the bytes begin like. A file's name proves nothing. */
export function imageTypeOf(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 4096))
  const [type] = signatures.find(([, signature]) => signature.test(start)) ?? []
  return type && `image/${type}`
}
