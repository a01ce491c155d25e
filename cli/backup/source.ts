import { randomUUID } from 'node:crypto'
import { type FileHandle, open, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { checkBackup, type Head } from '../../db/backup/format.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'

export interface CheckedBackup {
  head: Head
  /** Reads the backup again from its start. */
  read(): AsyncIterable<Buffer>
  close(): Promise<void>
}

type Depth = { unpack: boolean }

/** Checks a file, a pipe or, for `-`, standard input, to its end. */
export async function openBackup(file: string, depth: Depth): Promise<CheckedBackup> {
  if (file === '-' && process.stdin.isTTY) {
    throw new Failure('bad_option', 'Standard input is a terminal. Add "< FILE", and give "podman run" -i but no -t.')
  }
  try {
    if (file === '-') return await checkPipe(process.stdin, depth)
    const source = await open(file)
    return await ((await source.stat()).isFile()
      ? check(source, chunksOf(source), depth)
      : checkPipe(source.createReadStream(), depth))
  } catch (error) {
    if (hasCode(error, 'ENOENT')) throw new Failure('bad_file', `There is no file ${file}. Check the path.`)
    throw error instanceof Failure ? error : new Failure('bad_file', `Cannot read ${file}: ${messageOf(error)}.`)
  }
}

async function check(file: FileHandle, chunks: AsyncIterable<Buffer>, depth: Depth): Promise<CheckedBackup> {
  try {
    return { head: await checkBackup(chunks, depth), read: () => chunksOf(file), close: () => file.close() }
  } catch (error) {
    await file.close()
    throw error
  }
}

/** A pipe can be read only once. Its copy is unlinked at once, so it disappears however this process ends. */
async function checkPipe(pipe: Readable, depth: Depth): Promise<CheckedBackup> {
  const noRoom = (error: unknown): never => {
    const fix = 'Name a file instead, or set TMPDIR to a folder with room.'
    throw new Failure('bad_file', `Cannot keep a copy of the piped backup in ${tmpdir()}: ${messageOf(error)}. ${fix}`)
  }
  const path = join(tmpdir(), `planhouse-${randomUUID()}`)
  const copy = await open(path, 'wx+', 0o600).catch(noRoom)
  await rm(path)
  async function* copying(): AsyncGenerator<Buffer> {
    for await (const chunk of pipe) yield await copy.writeFile(chunk).then(() => chunk, noRoom)
  }
  return check(copy, copying(), depth).finally(() => pipe.destroy())
}

async function* chunksOf(file: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(256 * 1024), position })
    if (bytesRead === 0) return
    position += bytesRead
    yield buffer.subarray(0, bytesRead)
  }
}
