// Pi writes each request once, when it is final. A fork starts with its parent's entries, unchanged.
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import { type Fields, fieldsOf, instantOf, listOf, optionalText, textOf, tokensOf } from '../fields.ts'
import { isInside } from '../paths.ts'
import type { Found, LineContext, ModelRequest, RowOrigin, TranscriptFormat } from '../transcripts/format.ts'
import { linePattern, startOf } from '../transcripts/skimming.ts'
import { wldHome } from '../wld/home.ts'
import { piHome } from './home.ts'

interface State {
  /** The file's header, then that of the Session that it was forked from, and so on. */
  headers: { ts: string; runId: string | undefined; directory: string }[]
  provider?: string
  model?: string
}

export const piUsage: TranscriptFormat<State> = {
  kind: 'transcripts',
  variables: ['PI_CODING_AGENT_DIR', 'PI_CODING_AGENT_SESSION_DIR'],
  findRoot: piHome,
  findFolders(env) {
    const named = [env.PI_CODING_AGENT_SESSION_DIR, sessionDirSetting(env)].flatMap((path) => path || [])
    const folders = [join(piHome(env), 'sessions'), ...named.map((path) => resolve(withHome(path)))]
    // wld is built on Pi, and its journals already have the usage of its own transcripts.
    return folders.filter((folder) => !isInside(wldHome(), folder))
  },
  skippedFolders: ['.wld', '.git', 'node_modules'],
  isTranscript: (name) => name.endsWith('.jsonl'),
  initialState: () => ({ headers: [] }),
  skim,
  read(entry, state, context) {
    if (entry.type === 'session' && state.headers.length === 0) state.headers = headersFrom(entry, context)
    // A folder that the user named can hold files of other programs.
    if (state.headers.length > 0) readEntry(entry, state, context)
  },
}

const withHome = (path: string): string => path.replace(/^~(?=$|\/)/, homedir())

/** A relative folder is another one in each project, and so cannot be found from here. */
function sessionDirSetting(env: NodeJS.ProcessEnv): string | undefined {
  try {
    const settings = JSON.parse(readFileSync(join(piHome(env), 'settings.json'), 'utf8').trim())
    return isAbsolute(withHome(settings.sessionDir)) ? settings.sessionDir : undefined
  } catch {
    return undefined
  }
}

const maxForks = 64

function headersFrom(own: Fields, context: LineContext): State['headers'] {
  const headers: State['headers'] = []
  for (let header = own; header.type === 'session' && headers.length < maxForks; ) {
    headers.push({ ts: instantOf(header.timestamp), runId: optionalText(header.id), directory: textOf(header.cwd) })
    const parent = optionalText(header.parentSession ?? header.branchedFrom)
    header = parent ? context.firstLineOf(parent) : {}
  }
  return headers
}

/** An entry that is older than its header is a copy. It belongs to the Session that wrote it, if that is still there. */
function originOf(entry: Fields, { headers }: State): RowOrigin {
  const ts = instantOf(entry.timestamp)
  const header = (headers.find((it) => it.ts <= ts) ?? headers.at(-1)) as State['headers'][number]
  const copiedAt = header.ts > ts ? Date.parse(header.ts) : undefined
  return { ts, copiedAt, runId: header.runId, directory: header.directory }
}

function readEntry(entry: Fields, state: State, context: LineContext): void {
  const message = fieldsOf(entry.message)
  const { provider, model } = entry.type === 'model_change' ? { ...entry, model: entry.modelId } : message
  if (entry.type === 'model_change' || (message.role === 'assistant' && model)) {
    state.provider = optionalText(provider)
    state.model = optionalText(model)
  }
  const origin = originOf(entry, state)
  // An id alone can collide with another Session's. The oldest files have none, until Pi loads and converts them.
  const idless = `${origin.ts} ${JSON.stringify(fieldsOf(message.usage).output)}`
  const identity = entry.id ? `${textOf(entry.id)} ${origin.ts}` : idless
  const usageKind = usageKinds.get(entry.type)
  if (usageKind) context.addRequest(identity, origin, { ...requestOf(entry, state), usageKind })
  const formerIdentity = entry.id && !message.responseId ? idless : undefined
  if (entry.type === 'message') readMessage(message, { identity, formerIdentity }, origin, state, context)
}

const usageKinds = new Map<unknown, Found['usageKind']>([
  ['compaction', 'compaction'],
  ['branch_summary', 'summary'],
  ['usage', 'standalone'],
])

const maxNesting = 8

function readMessage(
  message: Fields,
  { identity, formerIdentity }: Pick<Found, 'identity' | 'formerIdentity'>,
  origin: RowOrigin,
  state: State,
  context: LineContext,
  depth = 0,
): void {
  if (message.role === 'assistant') {
    context.addRequest(identity, origin, { ...requestOf(message, state), formerIdentity })
    for (const { type, id, name } of listOf(message.content)) {
      const call = { callId: textOf(id), toolName: textOf(name) }
      if (type === 'toolCall') context.startCall(`${call.callId} ${origin.ts}`, origin, call)
    }
  }
  if (message.role !== 'toolResult') return
  context.finishCall(textOf(message.toolCallId), message.isError === true)
  if (message.usage) {
    context.addRequest(identity, origin, { ...requestOf(message, state), usageKind: 'standalone' })
  } else if (depth < maxNesting) {
    // The example extension for subagents saves no file for them, and puts their messages here.
    for (const [result, { messages }] of listOf(fieldsOf(message.details).results).entries()) {
      const nestedOrigin = { ...origin, subagentId: `${identity.split(' ')[0]}.${result}` }
      for (const [index, nested] of listOf(messages).entries()) {
        readMessage(nested, { identity: `${identity} ${result} ${index}` }, nestedOrigin, state, context, depth + 1)
      }
    }
  }
}

/** A summary names no model, so it takes the file's latest. Pi's own estimate of the cost is not used. */
function requestOf(holder: Fields, state: State): ModelRequest {
  const usage = fieldsOf(holder.usage)
  const { provider, model } = holder.model ? holder : state
  return {
    provider: optionalText(provider),
    model: optionalText(model),
    inputTokens: tokensOf(usage.input),
    outputTokens: tokensOf(usage.output),
    cacheReadTokens: tokensOf(usage.cacheRead),
    cacheWriteTokens: tokensOf(usage.cacheWrite),
    cacheWrite1hTokens: tokensOf(usage.cacheWrite1h),
    reasoningTokens: tokensOf(usage.reasoning),
  }
}

const resultPattern = linePattern('{"message":{"role":"toolResult","toolCallId":"([\\w|-]+)"')
const endingPattern = /"isError":(true|false)(?:,"\w+":\d+)*\}\}$/
const usageKey = Buffer.from('"usage"')

function skim(line: Buffer, _: State, context: LineContext): boolean {
  const callId = resultPattern.exec(startOf(line))?.[1]
  const isError = callId && endingPattern.exec(line.toString('latin1', line.length - 80))?.[1]
  // A result can hold requests, of its own or of subagents.
  if (!callId || !isError || line.includes(usageKey)) return false
  context.finishCall(callId, isError === 'true')
  return true
}
