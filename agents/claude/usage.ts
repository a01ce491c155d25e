// Claude Code writes a response as one line for each of its blocks, and each line repeats the response's id and usage.
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Fields, fieldsOf, instantOf, listOf, optionalText, serviceTierOf, textOf, tokensOf } from '../fields.ts'
import type { LineContext, ModelRequest, RowOrigin, TranscriptFormat } from '../transcripts/format.ts'
import { linePattern, startOf } from '../transcripts/skimming.ts'
import { claudeHome } from './home.ts'

interface State {
  directory?: string
  /** The side calls that await their answer. A compaction names its model on one line, and its usage on a later one. */
  sideCalls?: { source: string; model: string | undefined }[]
}

export const claudeUsage: TranscriptFormat<State> = {
  kind: 'transcripts',
  variables: ['CLAUDE_CONFIG_DIR'],
  findRoot: claudeHome,
  findFolders(env) {
    const formerRoots = env.CLAUDE_CONFIG_DIR ? [] : [join(homedir(), '.config', 'claude')]
    return [claudeHome(env), ...formerRoots].map((root) => join(root, 'projects'))
  },
  skippedFolders: ['tool-results'],
  isTranscript: (name) => name.endsWith('.jsonl') || name.endsWith('.jsonl.record'),
  initialState: () => ({}),
  skim,
  read(line, state, context) {
    state.directory = optionalText(line.cwd) ?? state.directory
    if (line.type === 'progress') readProgress(line, state, context)
    else if (line.type === 'attachment') readSideCall(line, state, context)
    else readMessage(line, state, context)
  },
}

function readMessage(line: Fields, state: State, context: LineContext, isNested = false): void {
  const message = fieldsOf(line.message)
  if (line.type === 'user') {
    for (const { type, tool_use_id, is_error } of listOf(message.content)) {
      if (type === 'tool_result') context.finishCall(textOf(tool_use_id), is_error === true)
    }
  }
  if (line.type !== 'assistant') return
  // `requestId` is no part of the identity: a gateway may send none, and a side question replays a message with another.
  const id = textOf(message.id) || textOf(line.uuid)
  if (!id) return
  const origin = originOf(line, state, isNested)
  const usage = fieldsOf(message.usage)
  context.addRequest(id, origin, requestOf(optionalText(message.model), usage))
  // The other kinds of iteration are already in the message's own counts.
  const advice = listOf(usage.iterations).filter(({ type }) => type === 'advisor_message')
  for (const [index, iteration] of advice.entries()) {
    context.addRequest(`${id} advisor ${index}`, origin, requestOf(optionalText(iteration.model), iteration))
  }
  for (const block of listOf(message.content)) {
    if (block.type !== 'tool_use') continue
    const callId = textOf(block.id)
    context.startCall(`${id} ${callId}`, origin, { callId, toolName: textOf(block.name) })
  }
}

/** Some releases repeat a subagent's lines in its parent's file. */
function readProgress(
  { data, timestamp, sessionId, requestSessionId }: Fields,
  state: State,
  context: LineContext,
): void {
  const { message, agentId } = fieldsOf(data)
  const nested = { timestamp, sessionId, requestSessionId, agentId, ...fieldsOf(message), isSidechain: true }
  readMessage(nested, state, context, true)
}

function readSideCall(line: Fields, state: State, context: LineContext): void {
  const { type, source: purpose, sent, came } = fieldsOf(line.attachment)
  if (type !== 'model_call') return
  const source = textOf(purpose)
  if (sent) {
    const others = (state.sideCalls ?? []).filter((call) => call.source !== source)
    state.sideCalls = [...others, { source, model: optionalText(fieldsOf(sent).model) }]
  }
  if (!came || !line.uuid) return
  const { model } = state.sideCalls?.find((call) => call.source === source) ?? state.sideCalls?.at(-1) ?? {}
  const origin = { ...originOf(line, state), subagentId: undefined }
  const usageKind = source === 'compact' ? 'compaction' : 'standalone'
  context.addRequest(textOf(line.uuid), origin, { ...requestOf(model, fieldsOf(fieldsOf(came).usage)), usageKind })
}

function originOf(line: Fields, { directory = '' }: State, isNested = false): RowOrigin {
  const ts = instantOf(line.timestamp)
  const formerRun = optionalText(line.requestSessionId) ?? optionalText(fieldsOf(line.forkedFrom).sessionId)
  const isCopy = isNested || line.forkedFrom || (formerRun !== undefined && formerRun !== line.sessionId)
  return {
    ts,
    // A copy keeps the original's time, and does not say when it was made.
    copiedAt: isCopy ? Date.parse(ts) + 1 : undefined,
    runId: formerRun ?? optionalText(line.sessionId),
    subagentId: line.isSidechain ? (optionalText(line.agentId) ?? 'sidechain') : undefined,
    directory,
  }
}

function requestOf(model: string | undefined, usage: Fields): ModelRequest {
  return {
    provider: providerOf(model),
    model,
    serviceTier: serviceTierOf(usage.service_tier),
    speed: usage.speed === 'fast' ? 'fast' : undefined,
    inputTokens: tokensOf(usage.input_tokens),
    outputTokens: tokensOf(usage.output_tokens),
    cacheReadTokens: tokensOf(usage.cache_read_input_tokens),
    cacheWriteTokens: tokensOf(usage.cache_creation_input_tokens),
    cacheWrite1hTokens: tokensOf(fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens),
    reasoningTokens: tokensOf(fieldsOf(usage.output_tokens_details).thinking_tokens),
  }
}

/** Only the spelling of a model's name tells which cloud served it. */
function providerOf(model = ''): string {
  if (model.includes('anthropic.') || model.startsWith('arn:')) return 'amazon-bedrock'
  return model.includes('@') ? 'google-vertex' : 'anthropic'
}

const typePattern = linePattern('{"type":"([\\w-]+)"')
const attachmentPattern = linePattern('{"attachment":{"type":"([\\w-]+)"')
const resultPattern = linePattern(
  '{"type":"user","message":{"content":\\[{"tool_use_id":"([\\w-]+)","type":"tool_result"',
)
const endOfMessage = Buffer.from('}]},"uuid":"')

function skim(line: Buffer, _: State, context: LineContext): boolean {
  const calls = context.openCalls
  const start = startOf(line)
  const type = typePattern.exec(start)?.[1]
  if (type === undefined) return (attachmentPattern.exec(start)?.[1] ?? 'model_call') !== 'model_call'
  if (type !== 'user') return type !== 'assistant' && type !== 'attachment' && type !== 'progress'
  if (calls.length === 0) return true
  const [head, callId] = resultPattern.exec(start) ?? []
  const end = head ? line.indexOf(endOfMessage, head.length) : -1
  if (!head || !callId || end < 0) return false
  if (calls.length > 1 && line.subarray(head.length, end).includes('"tool_use_id"')) return false
  // A flag of failure stands before or after the content.
  const ending = line.toString('latin1', end - 20, end)
  if (start.includes('"is_error":true') || !/(?:["\]]|"is_error":false)$/.test(ending)) return false
  context.finishCall(callId, false)
  return true
}
