// Model-composed lines in the layouts that Claude Code, Codex and Pi write, for the demo and the bench.
import { join } from 'node:path'

export interface MadeUpRun {
  id: string
  cwd: string
  startedAt: string
  model: string
  /** It is set for a subagent's file. */
  subagentId?: string
}

/** One request that calls one tool, with the tool's result. */
export interface DemoStep {
  id: string
  timestamp: string
  usage: Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>
  tool: 'read' | 'run' | 'edit'
  hasFailed: boolean
  thought: string
  input: string
  output: string
}

export interface Layout {
  models: string[]
  /** The path below the home folder. */
  fileOf(run: MadeUpRun): string
  opening(run: MadeUpRun): object[]
  linesOf(step: DemoStep, run: MadeUpRun): object[]
}

const prompt = 'Made-up request: find why the test fails, and fix it.'

function claudeLine(
  { id, cwd, subagentId }: MadeUpRun,
  uuid: string,
  timestamp: string,
  body: object,
  after = {},
): object {
  const place = { cwd, sessionId: id, version: '2.1.358', gitBranch: 'main' }
  return {
    parentUuid: id,
    isSidechain: Boolean(subagentId),
    agentId: subagentId,
    ...body,
    uuid,
    timestamp,
    ...after,
    ...place,
  }
}

const claude: Layout = {
  models: ['claude-opus-5-6', 'claude-sonnet-4-6', 'claude-sonnet-4-6', 'claude-haiku-4-5-20251001'],
  fileOf: ({ cwd, id, subagentId }) =>
    join(
      '.claude/projects',
      cwd.replace(/\W/g, '-'),
      subagentId ? `${id}/subagents/agent-${subagentId}.jsonl` : `${id}.jsonl`,
    ),
  opening: (run) => [
    claudeLine(run, run.id, run.startedAt, { type: 'user', message: { role: 'user', content: prompt } }),
  ],
  linesOf({ id, timestamp, usage, tool, hasFailed, thought, input, output }, run) {
    const counts = {
      input_tokens: usage.input,
      cache_creation_input_tokens: usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      output_tokens: usage.output,
      service_tier: 'standard',
      cache_creation: { ephemeral_1h_input_tokens: 0, ephemeral_5m_input_tokens: usage.cacheWrite },
      iterations: [],
      speed: 'standard',
    }
    const tool_use_id = `toolu_${id}`
    const blocks = [
      { type: 'thinking', thinking: thought },
      { type: 'tool_use', id: tool_use_id, name: { read: 'Read', run: 'Bash', edit: 'Edit' }[tool], input: { input } },
    ]
    const head = { id: `msg_${id}`, type: 'message', role: 'assistant', model: run.model }
    const responses = blocks.map((block, index) => {
      const message = { ...head, content: [block], stop_reason: 'tool_use', stop_sequence: null, usage: counts }
      return claudeLine(run, `${id}-${index}`, timestamp, { message, requestId: `req_${id}`, type: 'assistant' })
    })
    const result = hasFailed
      ? { type: 'tool_result', content: output, is_error: true, tool_use_id }
      : { tool_use_id, type: 'tool_result', content: output }
    const answer = { type: 'user', message: { role: 'user', content: [result] } }
    return [...responses, claudeLine(run, `${id}-result`, timestamp, answer, { toolUseResult: { stdout: output } })]
  },
}

const codexLines = (timestamp: string, ...lines: [type: string, payload: object][]): object[] =>
  lines.map(([type, payload]) => ({ timestamp, type, payload }))

const codexTotals = new WeakMap<MadeUpRun, Record<string, number>>()

const codex: Layout = {
  models: ['gpt-6.3-astra', 'gpt-5.5', 'gpt-5.4'],
  fileOf: ({ id, subagentId = id, startedAt }) =>
    join(
      '.codex/sessions',
      ...startedAt.slice(0, 10).split('-'),
      `rollout-${startedAt.slice(0, 19).replaceAll(':', '-')}-${subagentId}.jsonl`,
    ),
  opening({ id, subagentId, cwd, startedAt, model }) {
    const thread = { session_id: id, id: subagentId ?? id, parent_thread_id: subagentId && id }
    return codexLines(
      startedAt,
      ['session_meta', { ...thread, timestamp: startedAt, cwd, cli_version: '0.177.4', model_provider: 'openai' }],
      ['event_msg', { type: 'task_started', turn_id: thread.id, started_at: Math.floor(Date.parse(startedAt) / 1000) }],
      ['turn_context', { turn_id: thread.id, cwd, model }],
      ['event_msg', { type: 'user_message', message: prompt }],
    )
  },
  linesOf({ id, timestamp, usage, tool, hasFailed, thought, input, output }, run) {
    const input_tokens = usage.input + usage.cacheRead + usage.cacheWrite
    const last = {
      input_tokens,
      cached_input_tokens: usage.cacheRead,
      output_tokens: usage.output,
      reasoning_output_tokens: Math.floor(usage.output / 3),
      total_tokens: input_tokens + usage.output,
    }
    const before = codexTotals.get(run)
    const total = Object.fromEntries(Object.entries(last).map(([name, count]) => [name, count + (before?.[name] ?? 0)]))
    codexTotals.set(run, total)
    const [call_id, turn_id, exit_code] = [`call_${id}`, run.subagentId ?? run.id, hasFailed ? 1 : 0]
    const status = hasFailed ? 'failed' : 'completed'
    const item = {
      type: 'CommandExecution',
      id: call_id,
      command: [input],
      status,
      aggregated_output: output,
      exit_code,
    }
    const heading = `Chunk ID: 0a1b2c\nWall time: 0.1000 seconds\nProcess exited with code ${exit_code}\nOutput:\n`
    const name = tool === 'edit' ? 'apply_patch' : 'exec_command'
    return codexLines(
      timestamp,
      ['response_item', { type: 'reasoning', summary: [{ type: 'summary_text', text: thought }] }],
      ['response_item', { type: 'function_call', name, arguments: JSON.stringify({ cmd: input }), call_id }],
      [
        'token_usage_record',
        { turn_id, response_id: `resp_${id}`, model: run.model, usage: last, thread_token_usage: total },
      ],
      ['event_msg', { type: 'item_completed', turn_id, item }],
      ['response_item', { type: 'function_call_output', call_id, output: heading + output }],
      ['event_msg', { type: 'token_count', info: { total_token_usage: total, last_token_usage: last } }],
    )
  },
}

const pi: Layout = {
  models: ['claude-sonnet-4-6', 'gpt-5.5'],
  fileOf: ({ cwd, id, subagentId = id, startedAt }) =>
    join(
      '.pi/agent/sessions',
      `-${cwd.replaceAll('/', '-')}--`,
      `${startedAt.replace(/[:.]/g, '-')}_${subagentId}.jsonl`,
    ),
  opening: ({ id, subagentId = id, cwd, startedAt: timestamp }) => [
    { type: 'session', version: 3, id: subagentId, timestamp, cwd },
    { type: 'message', id: 'first', parentId: null, timestamp, message: { role: 'user', content: prompt } },
  ],
  linesOf({ id, timestamp, usage, tool, hasFailed, thought, input, output }, { model }) {
    const toolName = tool === 'run' ? 'bash' : tool
    const content = [
      { type: 'thinking', thinking: thought },
      { type: 'toolCall', id, name: toolName, arguments: { input } },
    ]
    const provider = model.startsWith('gpt') ? 'openai' : 'anthropic'
    return [
      { role: 'assistant', content, provider, model, usage, stopReason: 'toolUse', responseId: id },
      { role: 'toolResult', toolCallId: id, toolName, content: [{ type: 'text', text: output }], isError: hasFailed },
    ].map((message, index) => ({ type: 'message', id: `${id}${index}`, parentId: 'first', timestamp, message }))
  },
}

export const layouts = { claude, codex, pi }
