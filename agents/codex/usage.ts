// Codex records a request in a `token_usage_record` or, in older releases, only as a step of a running total. A fork of
// an old thread replays its parent's lines, with the same ids and new times.
import { join } from 'node:path'
import { type Fields, fieldsOf, instantOf, listOf, optionalText, serviceTierOf, textOf, tokensOf } from '../fields.ts'
import type { LineContext, RowOrigin, TranscriptFormat } from '../transcripts/format.ts'
import { linePattern, startOf } from '../transcripts/skimming.ts'
import { codexHome } from './home.ts'
import { type RolloutThread, threadOf } from './usage-thread.ts'

interface State {
  thread?: RolloutThread
  /** The thread of the latest `session_meta`, which in a fork is a copy of its parent's. */
  latestThreadId?: string
  turn: { id?: string; hasRecord?: boolean; replayedFrom?: string }
  model?: string
  serviceTier?: ReturnType<typeof serviceTierOf>
  directory?: string
  /** The working directory of the turns that are replayed. */
  parentDirectory?: string
  /** The last running total, as JSON. */
  lastTotal?: string
  /** The calls that are known to have failed, though their output is still to come. */
  failedCalls: string[]
}

/** The folders of Codex's home that hold transcripts, which it calls rollouts. */
export const rolloutFolders = ['sessions', 'archived_sessions']

export const codexUsage: TranscriptFormat<State> = {
  kind: 'transcripts',
  variables: ['CODEX_HOME'],
  findRoot: codexHome,
  findFolders: (env) => rolloutFolders.map((name) => join(codexHome(env), name)),
  isTranscript: (name) => name.endsWith('.jsonl') || name.endsWith('.jsonl.zst'),
  initialState: () => ({ turn: {}, failedCalls: [] }),
  skim,
  read(line, state, context) {
    const payload = fieldsOf(line.payload)
    const kind = line.type === 'event_msg' || line.type === 'response_item' ? payload.type : line.type
    readers.get(kind)?.(payload, state, context, instantOf(line.timestamp))
  },
}

type Reader = (payload: Fields, state: State, context: LineContext, ts: string) => void

const readers = new Map<unknown, Reader>([
  ['session_meta', readMeta],
  ['task_started', startTurn],
  ['turn_context', readTurnContext],
  ['token_usage_record', readRecord],
  ['token_count', readTotal],
  ['function_call', readCall],
  ['custom_tool_call', readCall],
  ['function_call_output', readOutput],
  ['custom_tool_call_output', readOutput],
  ['item_completed', ({ item }, state, context) => readResult(fieldsOf(item), state, context)],
  ['patch_apply_end', readResult],
  ['mcp_tool_call_end', readResult],
])

function readMeta(meta: Fields, state: State, context: LineContext, ts: string): void {
  state.latestThreadId = optionalText(meta.id)
  if (state.thread) {
    state.thread.isFork = true
    state.parentDirectory = optionalText(meta.cwd)
  } else {
    state.thread = threadOf(meta, ts, context)
    state.directory = optionalText(meta.cwd)
  }
}

function startTurn({ turn_id, started_at }: Fields, state: State): void {
  // `started_at` is in whole seconds. A replay within the same second keeps its own time, which is as good.
  const startedAt = typeof started_at === 'number' && started_at > 0 ? started_at * 1000 : Number.NaN
  const isReplayed = state.thread?.isFork && startedAt + 1000 <= state.thread.startedAt
  state.turn = { id: optionalText(turn_id), replayedFrom: isReplayed ? new Date(startedAt).toISOString() : undefined }
  state.failedCalls = []
}

function readTurnContext({ turn_id, model, cwd, service_tier }: Fields, state: State): void {
  state.turn.id ??= optionalText(turn_id)
  state.model = optionalText(model) ?? state.model
  state.serviceTier = serviceTierOf(service_tier)
  const field = state.turn.replayedFrom ? 'parentDirectory' : 'directory'
  state[field] = optionalText(cwd) ?? state[field]
}

function originOf({ thread, turn, directory = '', parentDirectory }: State, ts: string): RowOrigin {
  if (!turn.replayedFrom) return { ts, runId: thread?.runId, subagentId: thread?.subagentId, directory }
  return {
    ts: turn.replayedFrom,
    copiedAt: Date.parse(ts),
    runId: thread?.parentRunId,
    directory: parentDirectory ?? directory,
  }
}

function readRecord({ response_id, usage, model }: Fields, state: State, context: LineContext, ts: string): void {
  const identity = optionalText(response_id)
  // Without an id, the running total that follows stands for it.
  if (!identity) return
  state.turn.hasRecord = true
  // After a change of model, Codex can compact with the old one, and yet name the new one in the record.
  addRequest(identity, fieldsOf(usage), state.model ?? optionalText(model), state, context, ts)
}

const counts = [
  'input_tokens',
  'cached_input_tokens',
  'cache_write_input_tokens',
  'output_tokens',
  'reasoning_output_tokens',
]

const countsOf = (usage: unknown): string => counts.map((name) => tokensOf(fieldsOf(usage)[name])).join()

function readTotal({ info }: Fields, state: State, context: LineContext, ts: string): void {
  const { total_token_usage: running, last_token_usage: last } = fieldsOf(info)
  if (!running) return
  const [previous, total] = [state.lastTotal && countsOf(JSON.parse(state.lastTotal)), countsOf(running)]
  state.lastTotal = JSON.stringify(running)
  if (state.turn.hasRecord || total === previous) return
  // A fork's totals begin at its parent's, so its first one may only repeat the parent's last request.
  if (previous === undefined && (total !== countsOf(last) || state.thread?.hasHistoryBase)) return
  addRequest(`${state.turn.id ?? state.latestThreadId} ${total}`, fieldsOf(last), state.model, state, context, ts)
}

function addRequest(
  identity: string,
  usage: Fields,
  model: string | undefined,
  state: State,
  context: LineContext,
  ts: string,
): void {
  const cacheReadTokens = tokensOf(usage.cached_input_tokens)
  const cacheWriteTokens = tokensOf(usage.cache_write_input_tokens)
  context.addRequest(identity, originOf(state, ts), {
    provider: state.thread?.provider ?? 'openai',
    model,
    serviceTier: state.serviceTier,
    inputTokens: Math.max(0, tokensOf(usage.input_tokens) - cacheReadTokens - cacheWriteTokens),
    outputTokens: tokensOf(usage.output_tokens),
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: tokensOf(usage.reasoning_output_tokens),
  })
}

function readCall({ call_id, name }: Fields, state: State, context: LineContext, ts: string): void {
  const callId = textOf(call_id)
  if (callId) context.startCall(callId, originOf(state, ts), { callId, toolName: textOf(name) })
}

/** It stands for the script whose output comes next. What a script runs has an id of its own, and names no call. */
const nextScript = ''

function readResult(
  { id, call_id, status, exit_code, success, result }: Fields,
  state: State,
  { openCalls }: LineContext,
): void {
  const { Ok, Err, isError = fieldsOf(Ok).isError } = fieldsOf(result)
  if (!(status === 'failed' || status === 'declined' || exit_code || success === false || Err || isError)) return
  const callId = textOf(call_id ?? id)
  state.failedCalls.push(openCalls.some((call) => call.callId === callId) ? callId : nextScript)
}

function readOutput({ type, call_id, output }: Fields, state: State, context: LineContext): void {
  const text = typeof output === 'string' ? output : textOf(listOf(output)[0]?.text)
  // Older releases wrap the output in JSON, with the exit code after it.
  const hasFailed = text.startsWith('{"output":') ? /"exit_code":-?[1-9]/.test(text.slice(-200)) : tellsOfFailure(text)
  finish(textOf(type), textOf(call_id), hasFailed, state, context)
}

/** An output has no flag of failure. Only what Codex puts before the tool's own text can tell. */
export function tellsOfFailure(text: string): boolean {
  return /^(?:Script failed|aborted|\w+_\w+ (?:verification )?failed\b|Exit code: -?[1-9]|Chunk ID: \w+\nWall time: .*\nProcess exited with code -?[1-9])/.test(
    text,
  )
}

function finish(type: string, callId: string, hasFailed: boolean, state: State, context: LineContext): void {
  const isItsOwn = (id: string): boolean => id === callId || (id === nextScript && type === 'custom_tool_call_output')
  context.finishCall(callId, hasFailed || state.failedCalls.some(isItsOwn))
  state.failedCalls = state.failedCalls.filter((id) => !isItsOwn(id))
}

const kindPattern = linePattern('{"type":"(?:(?:event_msg|response_item)","payload":{"type":")?(\\w+)"')
const itemPattern = linePattern('{"payload":{"item":{"type":"(\\w+)"')
const outputPattern = linePattern('{"payload":{"call_id":"([\\w-]+)","output":(?:\\[{"text":)?"(?!\\x7b\\\\"output)')
const totalPattern = /"info":\{"total_token_usage":(\{"\w+":(?:0|[1-9]\d*)(?:,"\w+":(?:0|[1-9]\d*))*\})/
const [completed, exitedWell] = [Buffer.from('"status":"completed"'), Buffer.from('"exit_code":0')]
const toolItems = ['CommandExecution', 'FileChange', 'McpToolCall']

function skim(line: Buffer, state: State, context: LineContext): boolean {
  const start = startOf(line)
  const kind = kindPattern.exec(start)?.[1]
  if (kind === undefined || kind === 'event_msg' || kind === 'response_item') return false
  if (!readers.has(kind)) return true
  if (kind === 'token_count') {
    // In a turn with records it is no request, and matters only to a later turn that has none.
    const total = state.turn.hasRecord ? totalPattern.exec(start)?.[1] : undefined
    state.lastTotal = total ?? state.lastTotal
    return total !== undefined
  }
  if (kind === 'item_completed') {
    const item = itemPattern.exec(start)?.[1]
    if (item === 'CommandExecution') return line.includes(completed) && line.lastIndexOf(exitedWell) > 0
    return item !== undefined && !toolItems.includes(item)
  }
  const [head, callId] = (kind.endsWith('_output') && outputPattern.exec(start)) || []
  if (!head || !callId) return false
  const text = line.toString('latin1', head.length, head.length + 120).replaceAll('\\n', '\n')
  finish(kind, callId, tellsOfFailure(text), state, context)
  return true
}
