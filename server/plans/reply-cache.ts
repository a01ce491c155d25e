import { LRUCache } from 'lru-cache'
import type { JsonBytes } from '../http/replies.ts'

interface Versioned<Body> {
  version: number
  body: Body
}

const maxBytes = 32 * 1024 * 1024
const entryOverhead = 400

/** Encoded replies, each good for one version of its space. */
export class ReplyCache {
  readonly #stored = new LRUCache<string, Versioned<JsonBytes>>({
    maxSize: maxBytes,
    sizeCalculation: ({ body }) => body.length + entryOverhead,
  })
  readonly #loading = new Map<string, Versioned<Promise<JsonBytes>>>()

  /** `version` was read before `load` starts, so what it finds is at least that new. */
  get(key: string, version: number, load: () => Promise<object>): JsonBytes | Promise<JsonBytes> {
    const stored = this.#stored.get(key)
    if (stored?.version === version) return stored.body
    const loading = this.#loading.get(key)
    if (loading?.version === version) return loading.body

    const body = load()
      .then((value) => {
        const encoded = encode(JSON.stringify(value))
        this.#stored.set(key, { version, body: encoded })
        return encoded
      })
      .finally(() => {
        if (this.#loading.get(key)?.body === body) this.#loading.delete(key)
      })
    this.#loading.set(key, { version, body })
    return body
  }
}

/** Allocates outside Node's shared pool of buffers, where one small cached reply would keep a whole slab alive. */
function encode(json: string): JsonBytes {
  const bytes = Buffer.allocUnsafeSlow(Buffer.byteLength(json))
  bytes.write(json)
  return bytes
}
