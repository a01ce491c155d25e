// What the collector needs of an agent. An agent only reads its own files: consent, state and upload are the collector's.
import * as v from 'valibot'
import type { PackedRows } from '../protocol/usage/packed-rows.ts'
import type { DamagedLine } from '../protocol/usage/uploads.ts'
import type { TranscriptFormat } from './transcripts/format.ts'

export type UsageSource = JournalFormat | TranscriptFormat

/** An agent that writes the usage of each project to a journal of its own. */
export interface JournalFormat {
  kind: 'journals'
  /** Finds the folder of the agent's records. The user may have named one. */
  findRoot(named: string | undefined): string
  /** The collector calls it twice a second. */
  findJournals(root: string): Journal[]
  /** Describes a journal that was found earlier, and may be gone now. */
  journalAt(root: string, folder: string): Journal
  /** Whether the agent has run on this laptop, even if it has recorded nothing. */
  isInstalled(): boolean
  /** Whether the agent records usage where no project's setting says otherwise. */
  isRecordingOn(): boolean
  /** It completes the sentence "To turn recording on, …". */
  howToRecord: string
}

/** One project's usage as a numbered sequence of rows, whether the agent keeps it in one file or in many. */
export interface Journal {
  /** It identifies the journal on this laptop. It may spell a path, so only its hash leaves. */
  folder: string
  /** The checkout's name, if the agent knows one that may leave the laptop. */
  name: string | undefined
  /** Whether its checkouts are known to be in that folder. */
  isUnder(folder: string): boolean
  /** Returns a text that changes whenever there may be something new to read. It must be cheap. */
  stamp(): string
  /** Reads on from the cursor, or from the start if it no longer fits. Rejects with `unreadable_journal`. */
  read(cursor: Cursor | undefined, limits: BatchLimits): Promise<Reading>
  /** Resolves to the `history` of its cursors, or to undefined while it is empty or unreadable. */
  history(): Promise<string | undefined>
  lastRowTime(): Promise<string | undefined>
  /** Returns null if the files do not tell. */
  isRecording(): boolean | null
  /** Whether the agent exports this usage itself. Returns undefined if that cannot be told. */
  isExportedByAgent(): boolean | undefined
  /** Given folders with the history that each had, finds the one that the agent has renamed to this journal. */
  findFormerFolder?(histories: Map<string, string | undefined>): Promise<string | undefined>
}

export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))

/** A place in a journal. The collector saves it whole, with whatever fields the agent has added. */
export const Cursor = v.looseObject({
  /** A SHA-256 that is the same in every copy of the journal, and changes when the journal is cleared. */
  history: v.string(),
  /** How many lines come before the place. */
  lines: Count,
  /** How many bytes come before the place. */
  offset: Count,
  /** The version of the collector, if it left out earlier rows that a later version might know. */
  leftOutBy: v.optional(v.string()),
})
export type Cursor = v.InferOutput<typeof Cursor>

export interface BatchLimits {
  maxLines: number
  maxBytes: number
}

/** A line as an editor numbers it. */
export interface FileLine {
  file: string
  line: number
}

export interface Batch {
  kind: 'read'
  rows: PackedRows
  damaged: DamagedLine[]
  /** Where the user can find the damaged lines. It stays on the laptop. */
  damagedLines: FileLine[]
  linesBefore: number
  cursor: Cursor
  /** The journal's length in bytes. At the end, it exceeds the cursor's offset if the last line is unfinished. */
  size: number
  isAtEnd: boolean
  /** How long after its own date the last row was written, if the batch reaches the end. */
  writerLagMs?: number | undefined
}

/** `changed` means that the history ended during the read, which should be tried again. */
export type Reading = Batch | { kind: 'clearing' | 'repairing' | 'changed' | 'empty' }
