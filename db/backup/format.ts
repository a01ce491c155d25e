// The backup file: a line that names the format, then frames, each a kind, a length and that many bytes. First comes
// the head, then each table's rows in COPY's text form and an end mark, and last the SHA-256 of all before it.
import { createHash } from 'node:crypto'
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import * as v from 'valibot'
import { Failure } from '../../protocol/errors.ts'

const Identifier = v.pipe(v.string(), v.maxLength(63))
const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))

const Head = v.object({
  /** The version of the Planhouse that wrote the backup. */
  version: v.pipe(v.string(), v.maxLength(100)),
  madeAt: v.pipe(
    v.string(),
    v.isoTimestamp(),
    v.check((time) => Date.parse(time) > 0),
  ),
  /** The level of its schema, as `Migrations` counts it. */
  level: Count,
  /** Set if Planhouse took the backup by itself, before an upgrade or a restore. */
  before: v.optional(v.string()),
  tables: v.array(v.object({ name: Identifier, columns: v.array(Identifier) })),
  sequences: v.array(v.object({ name: Identifier, value: Count })),
})
export type Head = v.InferOutput<typeof Head>

const title = 'Planhouse backup '
const firstLine = Buffer.from(`${title}1\n`)
const kinds = { head: 1, packedRows: 2, plainRows: 3, tableEnd: 4, checksum: 5 }
const frameHeadBytes = 5
const maxFrameBytes = 256 * 1024
// Rows that would shrink further are stored uncompressed, so that no real backup looks like a decompression bomb.
const maxExpansion = 64
const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

export async function* encodeBackup(
  head: Head,
  rowsOf: (table: Head['tables'][number]) => Promise<AsyncIterable<Buffer>>,
): AsyncGenerator<Buffer> {
  const hash = createHash('sha256').update(firstLine)
  const frame = (kind: number, payload: Buffer = Buffer.alloc(0)): Buffer => {
    const bytes = Buffer.concat([Buffer.of(kind, 0, 0, 0, 0), payload])
    bytes.writeUInt32BE(payload.length, 1)
    hash.update(bytes)
    return bytes
  }
  yield firstLine
  yield frame(kinds.head, Buffer.from(JSON.stringify(head)))
  for (const table of head.tables) {
    for await (const plain of inPieces(await rowsOf(table))) {
      const packed = brotliCompressSync(plain, fastest)
      const isFit = packed.length < plain.length && packed.length * maxExpansion >= plain.length
      yield isFit ? frame(kinds.packedRows, packed) : frame(kinds.plainRows, plain)
    }
    yield frame(kinds.tableEnd)
  }
  yield frame(kinds.checksum, hash.copy().digest())
}

/** Each piece shares one buffer, and so is valid only until the next one is asked for. */
async function* inPieces(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const piece = Buffer.allocUnsafe(maxFrameBytes)
  let filled = 0
  for await (const chunk of chunks) {
    for (let taken = 0; taken < chunk.length; ) {
      const copied = chunk.copy(piece, filled, taken)
      taken += copied
      filled = (filled + copied) % piece.length
      if (filled === 0) yield piece
    }
  }
  if (filled > 0) yield piece.subarray(0, filled)
}

/** Reads a whole backup, and keeps only its head. The checksum finds any damage, also without `unpack`. */
export async function checkBackup(chunks: AsyncIterable<Buffer>, { unpack = true } = {}): Promise<Head> {
  const reader = new BackupReader(chunks)
  const head = await reader.head()
  for (const _table of head.tables) for await (const _rows of reader.rows({ unpack }));
  await reader.end()
  return head
}

/** Call `head`, `rows` for each table, then `end`. The checksum is verified only by `end`. */
export class BackupReader {
  readonly #chunks: AsyncIterator<Buffer>
  readonly #hash = createHash('sha256')
  #unread: Buffer = Buffer.alloc(0)
  #offset = 0

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]()
  }

  async head(): Promise<Head> {
    const start = await this.#upTo(firstLine.length)
    if (!start.equals(firstLine)) throw foreign(start)
    const { payload } = await this.#frame(kinds.head)
    const head = v.safeParse(v.pipe(v.string(), v.parseJson(), Head), payload.toString())
    if (!head.success) throw this.#damaged('its head cannot be read')
    return head.output
  }

  async *rows({ unpack = true } = {}): AsyncGenerator<Buffer> {
    for (;;) {
      const { kind, payload } = await this.#frame(kinds.packedRows, kinds.plainRows, kinds.tableEnd)
      if (kind === kinds.tableEnd) return
      yield unpack && kind === kinds.packedRows ? this.#unpack(payload) : payload
    }
  }

  async end(): Promise<void> {
    const expected = this.#hash.copy().digest()
    const { payload } = await this.#frame(kinds.checksum)
    if (!payload.equals(expected)) throw this.#damaged('its checksum does not match')
    if ((await this.#upTo(1)).length > 0) throw this.#damaged('other data follows its end')
  }

  #unpack(packed: Buffer): Buffer {
    const maxOutputLength = Math.min(maxFrameBytes, packed.length * maxExpansion)
    try {
      return brotliDecompressSync(packed, { maxOutputLength, chunkSize: Math.max(64, maxOutputLength + 1) })
    } catch {
      throw this.#damaged('a part cannot be decompressed, or expands further than any part of a backup does')
    }
  }

  async #frame(...allowed: number[]): Promise<{ kind: number; payload: Buffer }> {
    const head = await this.#exactly(frameHeadBytes)
    const [kind, length] = [head.readUInt8(0), head.readUInt32BE(1)]
    const isSound = allowed.includes(kind) && length <= maxFrameBytes && (length === 0) === (kind === kinds.tableEnd)
    if (!isSound) throw this.#damaged('a part is not of the kind or size that belongs there')
    return { kind, payload: await this.#exactly(length) }
  }

  async #exactly(length: number): Promise<Buffer> {
    const bytes = await this.#upTo(length)
    if (bytes.length < length) throw cutShort(this.#offset)
    return bytes
  }

  async #upTo(length: number): Promise<Buffer> {
    const parts = [this.#unread]
    for (let held = this.#unread.length; held < length; ) {
      const { done, value } = await this.#chunks.next()
      if (done) break
      parts.push(value)
      held += value.length
    }
    const all = parts.length > 1 ? Buffer.concat(parts) : this.#unread
    const bytes = all.subarray(0, length)
    this.#unread = all.subarray(length)
    this.#offset += bytes.length
    this.#hash.update(bytes)
    return bytes
  }

  #damaged(how: string): Failure {
    return new Failure('backup_damaged', `The backup is damaged: ${how} (by byte ${this.#offset}). Use another copy.`)
  }
}

function cutShort(length: number): Failure {
  return new Failure(
    'backup_damaged',
    `The backup is cut short: it ends after ${length} bytes. Its writing or copying broke off. Use another copy.`,
  )
}

const otherFiles: [start: RegExp, what: string][] = [
  [/^$/, 'it is empty'],
  [/^Planhouse backup 1\r/, 'its line ends were changed, as by the -t of "podman exec" or a transfer as text'],
  [/^(?:\xff\xfe|\xfe\xff|\xef\xbb\xbf)/, 'it was saved as text, as by an editor or the ">" of Windows PowerShell'],
  [/^\['podman'/, 'podman-compose wrote its own output into it. Back up with "podman exec"'],
  [/^SQLite format 3/, 'it is a SQLite database. "planhouse import" reads that of a RunWield Plan Server'],
  [/^(?:PGDMP|--\r?\n-- PostgreSQL)/, 'it is from pg_dump'],
  [/^(?:.\x8b|PK|BZh|\xfd7zXZ|\(\xb5\/\xfd)/s, 'it is an archive. Unpack it first'],
  [/^(?:age-encryption|-----BEGIN)/, 'it is encrypted. Decrypt it first'],
]

function foreign(start: Buffer): Failure {
  const text = start.toString('latin1')
  if (text && firstLine.subarray(0, text.length).equals(start)) return cutShort(text.length)
  if (text.startsWith(title) && /[2-9]$/.test(text.slice(0, title.length + 1))) {
    return new Failure('backup_too_new', 'The backup has the format of a newer Planhouse. Restore it with that one.')
  }
  const what = otherFiles.find(([pattern]) => pattern.test(text))?.[1] ?? 'it does not begin as one does'
  return new Failure('not_a_backup', `This is not a file that "planhouse backup" made: ${what}.`)
}
