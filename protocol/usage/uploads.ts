// What a connected device says about its journals. Each route takes its token as `Authorization: Bearer`.
import * as v from 'valibot'
import { Name } from '../team/names.ts'
import type { PackedRows } from './packed-rows.ts'

export const uploadLimits = {
  /** An upload holds at most this many rows, and as many damaged lines. */
  rows: 5000,
  /** It applies before and after decompression. A full batch of the longest rows that the allow-list passes fits. */
  bytes: 16 * 1024 * 1024,
}

const Digest = v.pipe(v.string('must be a string'), v.regex(/^[\w-]{43}$/, 'must be a SHA-256 in base64url'))
export const maxLine = 2 ** 31 - 1
const lineMessage = 'must be a whole number from 0'
const LineCount = v.pipe(
  v.number(lineMessage),
  v.integer(lineMessage),
  v.minValue(0, lineMessage),
  v.maxValue(maxLine, 'is too large'),
)

const Milliseconds = v.pipe(v.number('must be a number'), v.safeInteger('must be a whole number'))

export const sourceNames = ['wld', 'claude', 'codex', 'pi'] as const
export type SourceName = (typeof sourceNames)[number]
const SourceName = v.picklist(sourceNames, `must be one of ${sourceNames.join(', ')}`)

/** It is absent for wld. Any other source's journal is the rows that its transcripts have of one checkout. */
const source = v.optional(SourceName)

const journal = {
  /** The `digest` of the directory's name. The name itself can spell a path. */
  folder: Digest,
  /** The `digest` of the first line that is a row, without BOM and line end. */
  history: Digest,
}

/** A line of a journal that cannot be read as a row. */
export interface DamagedLine {
  line: number
  /** The `ts` of the last valid line before it, in this upload or an earlier one. Absent if there is none. */
  after?: string
}

// The items are checked one by one, so that a bad one does not block the rest.
const items = <T>() =>
  v.custom<T[]>(
    (value) => Array.isArray(value) && value.length <= uploadLimits.rows,
    `must be an array of at most ${uploadLimits.rows} items`,
  )

/**
 * `POST /api/collector/uploads`, as JSON, plain or with `Content-Encoding: br`, stores a batch of one journal's lines,
 * all or nothing, and answers with `Uploaded`. Sending it again adds nothing. Send one journal's batches in order, each
 * after the answer to the last: of two rows with one id, the first to arrive wins.
 */
export const Upload = v.object({
  ...journal,
  source,
  /** The Project's name: the checkout's name or a neutral label, never a path. */
  name: Name,
  /** The first batch of a new history names the history that the journal had before, if the collector remembers it. */
  replaces: v.optional(Digest),
  /** The laptop's clock, in milliseconds since 1970. The server allows for its error when it compares times. */
  clock: v.optional(Milliseconds),
  /** How far the clock that dated the rows is behind the laptop's, as it can be in a virtual machine after a sleep. */
  writerLagMs: v.optional(Milliseconds),
  /** The batch is the lines after `afterLine`, up to and including `throughLine`. It may hold no row. */
  afterLine: LineCount,
  throughLine: LineCount,
  /** These two are `PackedRows`. */
  layouts: items<PackedRows['layouts'][number]>(),
  rows: items<PackedRows['rows'][number]>(),
  damaged: items<DamagedLine>(),
})
export type Upload = v.InferOutput<typeof Upload>

export const Uploaded = v.object({
  /**
   * Up to which line the server has this history from this device. Less than `throughLine` means that it lacks lines
   * before the batch, as after a restore from a backup. Then it has stored nothing: start again at line 0. The
   * rows of transcripts have no fixed order, so for those it counts all that the device has uploaded.
   */
  throughLine: v.number(),
  /** Rows and damaged lines that were new. */
  added: v.number(),
  /** Those that the server's allow-list refused. */
  refused: v.number(),
  /** Rows that were dropped because they were written before the Project was cleared. It is absent if none was. */
  beforeClear: v.optional(v.number()),
})
export type Uploaded = v.InferOutput<typeof Uploaded>

export const JournalState = v.picklist(['readable', 'unreadable', 'clear_pending'], 'is not a state of a journal')
export type JournalState = v.InferOutput<typeof JournalState>

export const JournalStatus = v.object({
  ...journal,
  source,
  /** Absent if the first line is not known. */
  history: v.optional(Digest),
  /** Up to which line the server has acknowledged it. */
  throughLine: v.optional(LineCount),
  name: Name,
  state: JournalState,
  /** Whether the last line lacks its line end. */
  tornTail: v.boolean('must be true or false'),
  /** Whether wld records in this project; null if that is not known. */
  recording: v.nullable(v.boolean('must be true, false or null')),
  /** Whether every whole line that the journal had just now has been uploaded. */
  isReadToEnd: v.optional(v.boolean('must be true or false')),
  /** Whether wld's own `metricsExport` names this checkout. Absent if that is not known. */
  exportedByWld: v.optional(v.boolean('must be true or false')),
})
export type JournalStatus = v.InferOutput<typeof JournalStatus>

const listOf = <T extends v.GenericSchema>(item: T) =>
  v.pipe(v.array(item, 'must be an array'), v.maxLength(2000, 'must list at most 2000 journals'))

/**
 * `POST /api/collector/status` answers with `StatusReply`. Send it after a pass over the journals, when a journal's
 * state has changed, and every `statusIntervalMs`. It also lets the caller's address create Plans for a day.
 */
export const DeviceStatus = v.object({
  collectorVersion: v.pipe(v.string('must be a string'), v.regex(/^[\w.+-]{1,40}$/, 'must be a version')),
  /** Of the projects that are not selected, only this number leaves. */
  unselectedProjects: v.optional(LineCount),
  /** Every selected journal. A caller that has made no pass leaves it out, and the last report stands. */
  journals: v.optional(listOf(JournalStatus)),
  /** The sources that `journals` is about. The last report stands for the others. Default: all. */
  sources: v.optional(listOf(SourceName)),
  /** Folders that are no longer selected, for a caller that leaves out `journals`. */
  deselected: v.optional(listOf(Digest)),
})
export type DeviceStatus = v.InferOutput<typeof DeviceStatus>

export const statusIntervalMs = 60_000

export const StatusReply = v.object({
  /** In the request's order. A `throughLine` below the collector's own means: start that journal again at line 0. */
  journals: v.array(v.object({ throughLine: v.number() })),
})
export type StatusReply = v.InferOutput<typeof StatusReply>

/**
 * `POST /api/collector/forget` clears the Project that the device's own person has for the journal, and answers with
 * `Forgotten`. It is 403 if only other people have one.
 */
export const Forget = v.object({ ...journal, history: v.optional(Digest) })
export type Forget = v.InferOutput<typeof Forget>

/** `rows` is 0 if the server never had the journal. */
export const Forgotten = v.object({ rows: v.number(), wasInFlight: v.boolean() })
export type Forgotten = v.InferOutput<typeof Forgotten>
