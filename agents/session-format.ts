import type { Header, Item } from '../protocol/session/model.ts'

/**
 * A Session as an agent's file has it, copied by allow-list. Nothing is redacted or shortened yet, and it still has its
 * images and system prompts. A tool's `subject` is left empty, because it is taken from the redacted input.
 */
export interface RawSession {
  header: Omit<Header, 'redacted' | 'leftOut'>
  items: Item[]
  /** The whole file as JSON. It is never shared, but a secret that is named there is removed from the items too. */
  source: unknown
}

/** How to read one agent's transcripts. */
export interface SessionFormat {
  /** Whether a file that starts with this text is one of them. */
  recognises(start: string): boolean
  /** Throws a Failure that names the cause if the text is not one. `name` is the file's, for messages. */
  read(text: string, name: string): RawSession
}
