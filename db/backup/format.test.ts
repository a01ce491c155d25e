import { createHash, randomBytes } from 'node:crypto'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BackupReader, checkBackup, encodeBackup } from './format.ts'

function encode(contents) {
  const tables = contents.map((_, index) => ({ name: String(index), columns: ['a'] }))
  const head = { version: '1.0.0', madeAt: '2030-01-31T00:00:00.000Z', level: 1, tables, sequences: [] }
  return buffer(encodeBackup(head, async ({ name }) => chunked(contents[name], 100_000)))
}

async function* chunked(bytes, size = 4096) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size)
}

async function decode(file, chunkSize) {
  const reader = new BackupReader(chunked(file, chunkSize))
  const contents = []
  for (const _table of (await reader.head()).tables) contents.push(await buffer(reader.rows()))
  await reader.end()
  return contents
}

/** As someone would who alters a backup on purpose. */
const resealed = (body) => Buffer.concat([body, Buffer.of(5, 0, 0, 0, 32), createHash('sha256').update(body).digest()])
const unsealed = (file) => file.subarray(0, -37)

const refusal = { code: expect.stringMatching(/^(backup_damaged|not_a_backup|backup_too_new)$/) }
const sample = await encode([Buffer.from('a row\tof text\n'.repeat(20)), Buffer.alloc(0), Buffer.from('short\n')])

test('any rows come back as they were, however the file arrives', () => {
  const content = fc
    .tuple(fc.uint8Array({ minLength: 1 }), fc.oneof(fc.nat(300), fc.constantFrom(262_143, 262_144, 524_289)))
    .map(([pattern, length]) => Buffer.alloc(length, pattern))
  return fc.assert(
    fc.asyncProperty(fc.array(content, { maxLength: 3 }), fc.integer({ min: 50, max: 300_000 }), async (all, size) => {
      const read = await decode(await encode(all), size)
      expect(read.map((bytes, index) => bytes.equals(all[index]))).toEqual(all.map(() => true))
    }),
    { numRuns: 30 },
  )
})

test('a backup that is cut anywhere is refused as cut short', async () => {
  for (let length = 1; length < sample.length; length++) {
    await expect(decode(sample.subarray(0, length))).rejects.toThrow('cut short')
  }
})

test('a backup with any one bit flipped is refused', async () => {
  for (let bit = 0; bit < sample.length * 8; bit++) {
    const flipped = Buffer.from(sample)
    flipped[bit >> 3] ^= 1 << (bit & 7)
    await expect(decode(flipped)).rejects.toMatchObject(refusal)
  }
})

const spliced = (bytes) =>
  fc
    .tuple(fc.nat(bytes.length), fc.nat(20), fc.uint8Array({ maxLength: 20 }))
    .map(([at, removed, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]))

test('a backup with bytes added or taken out is refused', () =>
  fc.assert(
    fc.asyncProperty(spliced(sample), async (file) => {
      fc.pre(!file.equals(sample))
      await expect(decode(file)).rejects.toMatchObject(refusal)
    }),
    { numRuns: 500 },
  ))

test('an altered backup with a checksum to match is read or refused, and never crashes the reader', () =>
  fc.assert(
    fc.asyncProperty(spliced(unsealed(sample)), async (body) => {
      await decode(resealed(body)).catch((error) => expect(error).toMatchObject(refusal))
    }),
    { numRuns: 1000 },
  ))

test('a bomb is refused, though a true backup of the same rows is not', async () => {
  const rows = Buffer.alloc(200_000, 'A')
  const withPart = async (plain) => {
    const packed = brotliCompressSync(plain)
    const part = Buffer.concat([Buffer.of(2, 0, 0, 0, packed.length), packed, Buffer.of(4, 0, 0, 0, 0)])
    return resealed(Buffer.concat([unsealed(await encode([Buffer.alloc(0)])).subarray(0, -5), part]))
  }
  expect(await decode(await withPart(rows.subarray(0, 100)))).toEqual([rows.subarray(0, 100)])
  await expect(decode(await withPart(rows))).rejects.toThrow('expands further')
  expect((await decode(await encode([rows])))[0].equals(rows)).toBe(true)
})

test('input without end is refused at its first wrong byte', async () => {
  function* endless() {
    for (yield sample; ; ) yield randomBytes(1024)
  }
  await expect(checkBackup(Readable.from(endless()))).rejects.toThrow('other data follows')
})

test.each([
  ['it is empty', Buffer.alloc(0)],
  ['Unpack it first', gzipSync(sample)],
  ['line ends were changed', Buffer.from(sample.toString('latin1').replaceAll('\n', '\r\n'), 'latin1')],
  ['saved as text', Buffer.from(`\ufeff${sample}`, 'utf16le')],
  ['planhouse import', Buffer.from('SQLite format 3\0 and so on')],
  ['podman-compose', Buffer.from(`['podman', '--version', '']\n${sample}`)],
  ['pg_dump', Buffer.from('--\n-- PostgreSQL database dump\n')],
  ['newer Planhouse', Buffer.from('Planhouse backup 2\n')],
])('another kind of file is named: %s', (words, file) => expect(decode(file)).rejects.toThrow(words))
