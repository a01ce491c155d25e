import { createHash } from 'node:crypto'
import { madeUpPlan } from './prose.ts'

const segmentKinds = ['planning', 'execution', 'semantic_repair']
// What an entry takes in the file beside its text, on average.
const entryOverheadBytes = 760

/**
 * A made-up Session export of about this many bytes and exactly this many entries. Turns have a request, thinking,
 * tool calls with long results, and an answer; some have a failure, a secret, a compaction or an abandoned branch.
 */
export function madeUpSession(bytes: number, entryCount: number): string {
  const prose = madeUpPlan(1_000_000)
  const unit = Math.max(20, (bytes / entryCount - entryOverheadBytes) * 0.99)
  let serial = 0
  const hash = (): string => createHash('sha1').update(String(serial++)).digest('hex')
  const text = (share: number): string => {
    const start = prose.indexOf('\n## ', Number.parseInt(hash().slice(0, 8), 16) % (prose.length / 2)) + 1
    return prose.slice(start, start + unit * share)
  }
  const assistant = (...content: object[]): object => {
    const usage = {
      input: 2000,
      output: 300,
      cacheRead: 9000,
      cacheWrite: 0,
      totalTokens: 11_300,
      cost: { total: 0.013 },
    }
    return { message: { role: 'assistant', content, provider: 'made-up', model: 'large', usage, stopReason: 'stop' } }
  }
  const call = (id: string, name: string, values: object): object => ({ type: 'toolCall', id, name, arguments: values })
  const result = (toolCallId: string, output: string, rest?: object): object => ({
    message: { role: 'toolResult', toolCallId, content: [{ type: 'text', text: output }], isError: false, ...rest },
  })
  const turn = (number: number): object[] => {
    const [command, edit, path] = [hash(), hash(), `/home/developer/shop/src/module-${number}.ts`]
    const secret = number % 20 ? '' : `\n${['API', 'TOKEN'].join('_')}=${hash()}\n`
    const [oldText, newText] = [text(0.1), text(0.2)]
    return [
      { message: { role: 'user', content: `Step ${number}. ${text(0.2)}` } },
      assistant({ type: 'thinking', thinking: text(0.6) }, call(command, 'bash', { command: `npm test -- ${path}` })),
      result(command, `commit ${hash()}${secret}\n${text(3.3)}`, { isError: number % 7 === 3 }),
      assistant(call(edit, 'edit', { path, edits: [{ oldText, newText }] })),
      result(edit, `Edited ${path}`, {
        details: { diff: `${oldText.replace(/^/gm, '-')}\n${newText.replace(/^/gm, '+')}` },
      }),
      assistant({ type: 'text', text: text(1.3) }),
      ...(number % 100 === 99 ? [{ type: 'compaction', summary: text(1), tokensBefore: 150_000 }] : []),
    ]
  }

  const bodies: object[] = []
  for (let number = 0; bodies.length < entryCount; number++) bodies.push(...turn(number))
  const perSegment = Math.ceil(entryCount / segmentKinds.length)
  const timeAt = (index: number): string => new Date(Date.UTC(2026, 10, 3, 9, 0, index)).toISOString()
  const segments = segmentKinds.map((kind, ordinal) => {
    const first = ordinal * perSegment
    const agent = {
      type: 'custom',
      customType: 'runwield.active_agent',
      data: { agentName: ordinal ? 'Engineer' : 'Planner' },
    }
    const entries = [agent, ...bodies.slice(first + 1, Math.min(first + perSegment, entryCount))].map(
      (body, index) => ({
        type: 'message',
        id: `e${index}`,
        parentId: index ? `e${index - (index % 300 === 0 ? 7 : 1)}` : null,
        timestamp: timeAt(first + index),
        ...body,
      }),
    )
    return { ordinal, kind, label: `Segment ${ordinal + 1}`, entries }
  })
  const session = {
    name: 'A long Session',
    cwd: '/home/developer/shop',
    createdAt: timeAt(0),
    updatedAt: timeAt(entryCount),
  }
  const document = {
    format: 'runwield.session-export',
    version: 1,
    session,
    artifacts: [],
    planAssociations: [],
    segments,
  }
  return JSON.stringify(document, null, 2)
}
