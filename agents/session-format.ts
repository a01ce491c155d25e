import type { Header, Item } from '../protocol/session/model.ts'
import type { Found } from './transcripts/format.ts'
import type { TranscriptReader } from './transcripts/session-reader.ts'

/**
 * A Session as an agent's file has it, copied by allow-list. Nothing is redacted or shortened yet, and it still has its
 * images and system prompts. A tool's `subject` is left empty, because it is taken from the redacted input.
 */
export interface RawSession {
  header: Omit<Header, 'redacted' | 'leftOut'>
  items: Item[]
  /** The whole file as JSON. It is never shared, but a secret that is named there is removed from the items too. */
  source: unknown
  /** Its requests, if the agent records no cost that the report would use. They are never shared. */
  requests?: Found[]
}

/** How to read one agent's transcripts. */
export interface SessionFormat {
  /** Whether a file with this text is one of them. */
  recognises(text: string): boolean
  /** Throws a Failure that names the cause if the text is not one. With `env`, related files are also sought in the agent's own folders. */
  read(text: string, path: string, env?: NodeJS.ProcessEnv): RawSession
  /** It is set if the agent saves its Sessions by itself, so that they can be listed. */
  reader?: TranscriptReader
}
