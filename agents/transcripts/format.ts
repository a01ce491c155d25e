// What the collector needs of an agent that keeps its usage in transcripts. The agent says what a line means, and the
// collector does the rest: finding, following and resuming files, checkouts, consent and upload.
import type { Row } from '../../protocol/usage/rows.ts'
import type { Copy, TranscriptRow, tokenCounts } from '../../protocol/usage/transcript-rows.ts'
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

/** An `identity` is the same in all copies. Its hash is stored for good, so no formula for one may change. */
export interface LineContext {
  addRequest(identity: string, origin: RowOrigin, request: ModelRequest): void
  /** The call decides the row's time, run and checkout. Its result is on a later line. */
  startCall(identity: string, origin: RowOrigin, call: { callId: string; toolName: string }): void
  finishCall(callId: string, hasFailed: boolean): void
  /** The calls of this file that have no result yet. */
  readonly openCalls: readonly { callId: string }[]
  /** The first line of another transcript, which is named by its path or by its Session's id. It is empty if gone. */
  firstLineOf(transcript: string): Fields
}

/** What all the rows of one line have in common. Its `ts` is empty if the line has no valid time. */
export interface RowOrigin extends Pick<Row, 'ts' | 'copiedAt' | 'runId' | 'subagentId'> {
  /** The working directory, which decides the checkout. It never leaves. */
  directory: string
}

export interface ModelRequest
  extends Pick<Row, 'provider' | 'model' | 'usageKind' | 'serviceTier' | 'speed' | (typeof tokenCounts)[number]> {
  /** The identity that it had if it was read before its agent gave the line an id. */
  formerIdentity?: string | undefined
}

/** One copy of a row, as a line has it. */
export interface Found extends Copy, RowOrigin, ModelRequest, Pick<Row, 'reason' | 'planId' | 'spaceId'> {
  event: TranscriptRow['event']
  identity: string
}
