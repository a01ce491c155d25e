import { isUtf8 } from 'node:buffer'
import { agents } from '../../agents/list.ts'
import type { RawSession } from '../../agents/session-format.ts'
import { Failure } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { readWholeFile } from '../read-file.ts'

// Even if nothing in it compresses, a file of this size fits the default quota of a space.
const maxBytes = 128 * 1024 * 1024
const startLength = 1024
const formats = agents.flatMap(({ sessions }) => sessions ?? [])

export async function readTranscript(path: string): Promise<RawSession> {
  const limit = `A Session may have ${formatBytes(maxBytes)}.`
  return parseTranscript(await readWholeFile(path, { kind: 'Session export', maxBytes, limit }), path)
}

export function parseTranscript(bytes: Uint8Array, name: string): RawSession {
  const text = decode(bytes)?.trim()
  const format = formats.find((format) => format.recognises(text?.slice(0, startLength) ?? '')) ?? formats[0]
  if (text === undefined || !format) {
    throw new Failure(
      'not_text',
      `${name} is binary, or text in another encoding than UTF-8. Export the Session again.`,
    )
  }
  // If no agent recognises the file, the first one's reader says what is wrong with it.
  return format.read(text, name)
}

export function isTranscript(bytes: Uint8Array): boolean {
  const start = decode(bytes.subarray(0, startLength)) ?? ''
  return formats.some((format) => format.recognises(start))
}

function decode(bytes: Uint8Array): string | undefined {
  // Several times faster than a stream, and its text takes half the memory if it is ASCII.
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes)
  // Windows PowerShell saves UTF-16, with a BOM.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8'
  try {
    // As a stream, so that a file which ends inside a character counts as cut off.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true })
  } catch {
    return undefined
  }
}
