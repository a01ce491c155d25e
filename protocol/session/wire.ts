// A shared Session is an ordinary space. Its items, a line of JSON each, are gzipped as one stream, which is cut into
// parts: revisions 1 to n. The last revision is the manifest. Only that opens with the link's key, and it holds the key
// of the parts, so nothing can be read until all has arrived.
import * as v from 'valibot'
import { type Cipher, createCipher, randomSecret } from '../encryption.ts'
import { Failure } from '../errors.ts'
import { formatBytes } from '../sizes.ts'
import { Header, type Item, itemReader, type Session } from './model.ts'

type Bytes = Uint8Array<ArrayBuffer>

/** Bounds on what a reader's browser is asked to hold. */
export const maxInflatedBytes = 256 * 1024 * 1024
export const maxItems = 500_000

/** As a request, this stays under the 1 MiB that nginx passes by default. */
export const maxPartBytes = 512 * 1024
// Enough for the first screen.
const firstPartBytes = 48 * 1024
const partsInFlight = 4
// Gzip can grow a thousandfold, and a browser inflates all that it is given at once.
const inflateStepBytes = 16 * 1024

const format = 'planhouse.session'

const Manifest = v.object({
  format: v.literal(format),
  version: v.literal(1),
  header: Header,
  key: v.pipe(v.string(), v.regex(/^[\w-]{43}$/)),
  /** The IV of each part. AES-GCM ties a part's content to its IV, so a server cannot swap or repeat parts. */
  parts: v.array(v.string()),
})
export type Manifest = v.InferOutput<typeof Manifest>

const ivOf = (ciphertext: string): string => ciphertext.slice(0, 16)

/** The ciphertext of each revision, in order. */
export async function packSession(session: Session, cipher: Cipher, partBytes = maxPartBytes): Promise<string[]> {
  // One string, because each part of a Blob makes its own trip to the thread that compresses.
  const lines = new Blob([session.items.map((item) => `${JSON.stringify(item)}\n`).join('')])
  if (lines.size > maxInflatedBytes || session.items.length > maxItems) throw tooLarge()
  const gzipped = lines.stream().pipeThrough(new CompressionStream('gzip'))
  const bytes = new Uint8Array(await new Response(gzipped).arrayBuffer())

  const key = randomSecret()
  const partCipher = await createCipher(key)
  const parts: string[] = []
  for (let start = 0, end = Math.min(firstPartBytes, partBytes); start < bytes.length; start = end, end += partBytes) {
    parts.push(await partCipher.encryptBytes(bytes.subarray(start, end)))
  }
  const manifest: Manifest = { format, version: 1, header: session.header, key, parts: parts.map(ivOf) }
  return [...parts, await cipher.encrypt(manifest)]
}

/** Opens the latest revision. */
export async function openManifest(cipher: Cipher, ciphertext: string): Promise<Manifest> {
  const plaintext = await cipher.decrypt(ciphertext).catch(() => {
    throw new Failure('wrong_key', 'The key in this link does not open this Session. Ask for the link again.')
  })
  const manifest = v.safeParse(Manifest, plaintext)
  if (manifest.success) return manifest.output
  if (v.is(v.object({ format: v.literal(format) }), plaintext)) {
    throw new Failure('newer_session', 'A newer Planhouse shared this Session. Upgrade to read it.')
  }
  throw new Failure('not_a_session', 'This link opens something that is not a Session.')
}

/** The items in order, a few at a time, as their parts arrive. `fetchRevision` gives a revision's ciphertext. */
export async function* unpackItems(
  manifest: Manifest,
  fetchRevision: (revision: number) => Promise<string>,
): AsyncGenerator<Item[]> {
  const readItem = itemReader()
  let itemCount = 0
  for await (const lines of inflateLines(fetchParts(manifest, fetchRevision))) {
    itemCount += lines.length
    if (itemCount > maxItems) throw tooLarge()
    yield lines.map((line) => readItem(parseLine(line)))
  }
}

async function* fetchParts(
  { key, parts }: Manifest,
  fetchRevision: (revision: number) => Promise<string>,
): AsyncGenerator<Bytes> {
  const cipher = await createCipher(key)
  const requests: Promise<string>[] = []
  let requested = 0
  for (const [index, iv] of parts.entries()) {
    // The first part has the connection to itself.
    while (requested < Math.min(index ? index + partsInFlight : 1, parts.length)) {
      const request = fetchRevision(++requested)
      // Its failure is raised when its turn comes.
      request.catch(() => {})
      requests.push(request)
    }
    const ciphertext = (await requests.shift()) ?? ''
    const bytes = await cipher.decryptBytes(ciphertext).catch(() => undefined)
    if (!bytes || ivOf(ciphertext) !== iv) throw damaged()
    for (let at = 0; at < bytes.length; at += inflateStepBytes) yield bytes.subarray(at, at + inflateStepBytes)
  }
}

async function* inflateLines(gzipped: AsyncGenerator<Bytes>): AsyncGenerator<string[]> {
  let fetchFailure: unknown
  const source = new ReadableStream<BufferSource>({
    async pull(controller) {
      const { done, value } = await gzipped.next().catch((error) => {
        fetchFailure = error
        throw error
      })
      if (done) controller.close()
      else controller.enqueue(value)
    },
  })
  const reader = source.pipeThrough(new DecompressionStream('gzip')).getReader()
  const decoder = new TextDecoder()
  let [size, partial] = [0, '']
  try {
    for (;;) {
      const { done, value } = await reader.read().catch(() => Promise.reject(fetchFailure ?? damaged()))
      if (done) return
      size += value.length
      if (size > maxInflatedBytes) throw tooLarge()
      const lines = decoder.decode(value, { stream: true }).split('\n')
      lines[0] = partial + lines[0]
      partial = lines.pop() ?? ''
      if (lines.length) yield lines
    }
  } finally {
    reader.cancel().catch(() => {})
  }
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line)
  } catch {
    throw damaged()
  }
}

function damaged(): Failure {
  return new Failure('damaged_session', 'A part of this Session is damaged. Ask for it to be shared again.')
}

function tooLarge(): Failure {
  const limits = `${formatBytes(maxInflatedBytes)} of text or ${maxItems.toLocaleString('en')} items`
  return new Failure('too_large', `This Session has over ${limits}, which is more than the viewer opens.`)
}
