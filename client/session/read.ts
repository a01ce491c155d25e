import { isUtf8 } from 'node:buffer'
import { agents } from '../../agents/list.ts'
import type { RawSession } from '../../agents/session-format.ts'
import { maxSessionBytes } from '../../agents/session-limits.ts'
import { isCompressed } from '../../agents/transcripts/lines.ts'
import { SessionFiles } from '../../agents/transcripts/session-files.ts'
import { Failure } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { readWholeFile } from '../read-file.ts'
import { withEstimatedCost } from './cost.ts'

/** `env` tells where the agents keep the other files of a Session. */
export async function readTranscript(path: string, env: NodeJS.ProcessEnv): Promise<RawSession> {
  const limit = `A Session may have ${formatBytes(maxSessionBytes)}.`
  const bytes = await readWholeFile(path, { kind: 'transcript or Session export', maxBytes: maxSessionBytes, limit })
  const plain = isCompressed(path) ? Buffer.from(new SessionFiles(path).textOf(path)) : bytes
  return withEstimatedCost(parseTranscript(plain, path, env))
}

export function parseTranscript(bytes: Uint8Array, name: string, env?: NodeJS.ProcessEnv): RawSession {
  const text = decode(bytes)?.trim()
  const agent = agents.find(({ sessions }) => sessions.recognises(text ?? '')) ?? agents[0]
  if (text === undefined || !agent) {
    throw new Failure(
      'not_text',
      `${name} is binary, or text in another encoding than UTF-8. Export the Session again.`,
    )
  }
  // If no agent recognises the file, the first one's reader says what is wrong with it.
  return agent.sessions.read(text, name, env)
}

export function isTranscript(bytes: Uint8Array): boolean {
  const text = decode(bytes)?.trim() ?? ''
  return agents.some(({ sessions }) => sessions.recognises(text))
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
