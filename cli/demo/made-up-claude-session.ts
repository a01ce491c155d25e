// A short conversation as Claude Code saves it. It is model-composed, and its token is made up.
const sessionId = '7c1f0a52-3d6e-4b8a-9f21-5e0d4c7a9b13'
const agentId = 'a41d9e07'
const cwd = '/home/dev/made-up-shop'

interface Step {
  type: 'user' | 'assistant'
  content: unknown
  toolUseResult?: object
}

const says = (type: Step['type'], text: string): Step => ({ type, content: [{ type: 'text', text }] })

function uses(name: string, input: object, output: string, toolUseResult?: object): Step[] {
  return [
    { type: 'assistant', content: [{ type: 'tool_use', id: name, name, input }] },
    { type: 'user', content: [{ type: 'tool_result', tool_use_id: name, content: output }], toolUseResult },
  ]
}

const task = 'Find every place that reads REFUND_DAYS.'
const report = 'Only `src/refunds.ts` reads it.'
const lines = ['-const maxAge = refundDays * hour', '+const maxAge = refundDays * day']

const conversation: Step[] = [
  says('user', 'Refunds are refused after a day, though we promise 30. Find out why.'),
  { type: 'assistant', content: [{ type: 'thinking', thinking: 'Either the setting is wrong, or its unit is.' }] },
  ...uses('Read', { file_path: `${cwd}/.env` }, '1\tREFUND_DAYS=30\n2\tPAYMENT_TOKEN=h3Vn8Qw2Zr6Kd9Ts4Yb7Lc'),
  ...uses('Agent', { description: 'Trace the setting', prompt: task }, report, { agentId, content: report }),
  ...uses('Edit', { file_path: `${cwd}/src/refunds.ts` }, 'The file has been updated.', {
    structuredPatch: [{ oldStart: 12, oldLines: 1, newStart: 12, newLines: 1, lines }],
  }),
  says('assistant', 'The setting was read as **hours**, so refunds ended after 30 of them. It now counts days.'),
]

const subagent: Step[] = [
  says('user', task),
  ...uses('Grep', { pattern: 'REFUND_DAYS' }, 'src/refunds.ts:4:const refundDays = Number(process.env.REFUND_DAYS)'),
  says('assistant', report),
]

/** The text of each file, by its name. The Session's own comes first. */
export function madeUpClaudeSession(now: number): [name: string, text: string][] {
  const fileOf = (steps: Step[], name: string, start: number): string =>
    steps
      .map(({ type, content, toolUseResult }, index) => {
        const usage = { input_tokens: 40, output_tokens: 180, cache_read_input_tokens: 14_000 + 600 * index }
        const uuid = `${name}-${index}`
        const response = type === 'assistant' && { id: uuid, model: 'claude-sonnet-4-6', usage }
        const place = { uuid, parentUuid: index ? `${name}-${index - 1}` : null, isSidechain: steps === subagent }
        const timestamp = new Date(start + 5000 * index).toISOString()
        const message = { role: type, content, ...response }
        return `${JSON.stringify({ type, message, toolUseResult, sessionId, cwd, timestamp, ...place })}\n`
      })
      .join('')
  return [
    [`${sessionId}.jsonl`, fileOf(conversation, sessionId, now - 120_000)],
    [`${sessionId}/subagents/agent-${agentId}.jsonl`, fileOf(subagent, agentId, now - 100_000)],
  ]
}
