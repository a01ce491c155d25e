// What the collector needs of an agent that keeps its usage in transcripts. The agent says what a line means, and the
// collector does the rest: finding, following and resuming files, checkouts, consent and upload.
import type { Row } from '../../protocol/usage/rows.ts'
import type { Copy, TranscriptRow } from '../../protocol/usage/transcript-rows.ts'
import type { Fields } from '../fields.ts'

/** `State` is what earlier lines of a file tell about later ones. It is saved as JSON, and never leaves the laptop. */
export interface TranscriptFormat<State = unknown> {
  kind: 'transcripts'
  /** The environment variables that move the agent's files. */
  variables: string[]
  findRoot(env: NodeJS.ProcessEnv): string
  /** The folders that hold transcripts, at any depth. They need not exist. */
  findFolders(env: NodeJS.ProcessEnv): string[]
  /** The names of folders in there that hold something else. */
  skippedFolders?: string[]
  isTranscript(fileName: string): boolean
  initialState(): State
  /** Handles a line without parsing it, and returns true. If it has any doubt, it does nothing and returns false. */
  skim?(line: Buffer, state: State, context: LineContext): boolean
  read(line: Fields, state: State, context: LineContext): void
}

export interface LineContext {
  emit(found: Found): void
  /** The first line of another transcript, which is named by its path or by its Session's id. It is empty if gone. */
  firstLineOf(transcript: string): Fields
}

/** One copy of a row, as a line has it. */
export interface Found extends Copy, Pick<Row, 'usageKind' | 'reason' | 'planId' | 'spaceId'> {
  event: TranscriptRow['event']
  /** It is the same in all copies. Only its hash leaves, and is stored for good, so no formula for it may change. */
  identity: string
  formerIdentity?: string | undefined
  /** The working directory, which decides the checkout. It never leaves. */
  directory: string
}

/** What all the rows of one line have in common. Its `ts` is empty if the line has no valid time. */
export type Origin = Pick<Found, 'ts' | 'copiedAt' | 'runId' | 'subagentId' | 'directory'>
