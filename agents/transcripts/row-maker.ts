// Makes rows of what an agent finds in the lines of one file.
import { hash } from 'node:crypto'
import type { Fields } from '../fields.ts'
import type { Found, LineContext, ModelRequest, RowOrigin } from './format.ts'

/** What the lines so far leave for later ones. It is saved as JSON. */
export interface Pending {
  calls: { callId: string; row: Found }[]
  /** A damaged line is put down to the time, run and directory of the row before it, or else of the first row. */
  lastRow?: Pick<RowOrigin, 'ts' | 'runId' | 'directory'>
  /** The damaged lines that wait for a first row. */
  damaged?: { line: number; identity: string }[]
}

export interface RowListener {
  /** A row with a line's number stands for that damaged line. */
  emit(row: Found, damagedLine?: number): void
  firstLineOf: LineContext['firstLineOf']
}

// A killed agent leaves its calls open for ever.
const maxOpenCalls = 200
const maxWaitingDamage = 10

export class RowMaker implements LineContext {
  /** It is set when a line has usage, but no valid time, directory or count. */
  hasMetDamage = false
  readonly #pending: Pending
  readonly #listener: RowListener
  /** The open calls that have not been emitted. Most get their result first, and are emitted only then. */
  readonly #unseenCalls = new Set<Found>()
  #lastRequest: Found | undefined

  constructor(pending: Pending, listener: RowListener) {
    this.#pending = pending
    this.#listener = listener
  }

  get openCalls(): Pending['calls'] {
    return this.#pending.calls
  }

  firstLineOf(transcript: string): Fields {
    return this.#listener.firstLineOf(transcript)
  }

  addRequest(identity: string, origin: RowOrigin, request: ModelRequest): void {
    const row = rowOf('model_usage', identity, origin, request)
    if (Object.values(request).includes(Number.NaN)) this.hasMetDamage = true
    if (!exceeds(row, nothing) || !this.#accepts(origin)) return
    const last = this.#lastRequest
    // A response can take a line for each of its blocks, and most of those only repeat the first.
    const isRepeat = last?.identity === identity && last.model === row.model && last.copiedAt === row.copiedAt
    if (isRepeat && last.ts <= row.ts && !exceeds(row, last)) return
    this.#lastRequest = row
    this.#listener.emit(row)
  }

  startCall(identity: string, origin: RowOrigin, { callId, toolName }: { callId: string; toolName: string }): void {
    const { calls } = this.#pending
    if (!this.#accepts(origin) || calls.some((call) => call.row.identity === identity)) return
    const row = rowOf('tool_call', identity, origin, nothing, toolName)
    this.#unseenCalls.add(row)
    if (calls.push({ callId, row }) > maxOpenCalls) calls.shift()
  }

  finishCall(callId: string, hasFailed: boolean): void {
    const { calls } = this.#pending
    const index = calls.findLastIndex((call) => call.callId === callId)
    const row = index < 0 ? undefined : calls.splice(index, 1)[0]?.row
    if (!row) return
    this.#unseenCalls.delete(row)
    row.outcome = hasFailed ? 'error' : 'success'
    this.#listener.emit(row)
  }

  addDamage(line: number, bytes: Buffer): void {
    const waiting = this.#pending.damaged?.slice(0, maxWaitingDamage - 1) ?? []
    this.#pending.damaged = [...waiting, { line, identity: hash('sha256', bytes) }]
    this.hasMetDamage = false
    this.#emitDamage()
  }

  /** Call it at the end of the file. */
  emitOpenCalls(): void {
    for (const row of this.#unseenCalls) this.#listener.emit({ ...row })
  }

  #accepts({ ts, runId, directory }: RowOrigin): boolean {
    if (!ts || !directory) this.hasMetDamage = true
    else this.#pending.lastRow = { ts, runId, directory }
    this.#emitDamage()
    return Boolean(ts && directory)
  }

  #emitDamage(): void {
    const { lastRow, damaged } = this.#pending
    if (!lastRow || !damaged) return
    for (const { line, identity } of damaged) {
      this.#listener.emit({ event: 'measurement_gap', reason: 'damaged_line', identity, ...lastRow }, line)
    }
    this.#pending.damaged = undefined
  }
}

const nothing: ModelRequest = {}

// These two spell out each field, because spreading objects and looking up names took longer than parsing the lines.
function rowOf(
  event: Found['event'],
  identity: string,
  origin: RowOrigin,
  request: ModelRequest,
  toolName?: string,
): Found {
  const { ts, copiedAt, runId, subagentId, directory } = origin
  const { provider, model, usageKind, serviceTier, speed, formerIdentity } = request
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, cacheWrite1hTokens, reasoningTokens } = request
  return {
    event,
    identity,
    formerIdentity,
    ts,
    copiedAt,
    runId,
    subagentId,
    directory,
    provider,
    model,
    usageKind,
    serviceTier,
    speed,
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    cacheWrite1hTokens,
    reasoningTokens,
    toolName,
    outcome: undefined,
  }
}

function exceeds(a: ModelRequest, b: ModelRequest): boolean {
  return (
    (a.inputTokens ?? 0) > (b.inputTokens ?? 0) ||
    (a.outputTokens ?? 0) > (b.outputTokens ?? 0) ||
    (a.cacheReadTokens ?? 0) > (b.cacheReadTokens ?? 0) ||
    (a.cacheWriteTokens ?? 0) > (b.cacheWriteTokens ?? 0) ||
    (a.cacheWrite1hTokens ?? 0) > (b.cacheWrite1hTokens ?? 0) ||
    (a.reasoningTokens ?? 0) > (b.reasoningTokens ?? 0)
  )
}
