// A scripted model behind Anthropic's Messages API and OpenAI's Responses API. The script decides each tool call.
import { EventEmitter, on, once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { atEnd } from '../../bench/support/cleanup.ts'

type Item = Record<string, unknown>
type Event = Item & { type: string }
type Move = { text: string } | { id: string; tool: string; input: object }

interface Turn {
  path: string
  body: { model: string; tools?: unknown[]; messages?: Item[]; input?: Item[] }
  response: ServerResponse
}

export interface ScriptedModel {
  url: string
  /** Every request that the agent has made, as JSON. */
  heard: string[]
  /** Resolves when the agent has asked for its next move. */
  whenAsked(): Promise<void>
  /** Makes the agent call a tool, and resolves to the result that it reports back. */
  call(tool: string, input: object): Promise<string>
  finish(text: string): Promise<void>
}

export async function startModel(): Promise<ScriptedModel> {
  const heard: string[] = []
  const arrivals = new EventEmitter()
  const turns = on(arrivals, 'turn')
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? '', 'http://localhost').pathname
    if (!['/v1/messages', '/v1/responses'].includes(path)) return void response.writeHead(404).end('{}')
    const turn = { path, body: (await json(request)) as Turn['body'], response }
    heard.push(JSON.stringify(turn.body))
    // A request without tools asks for a title or a summary, and is no move in the script.
    if (turn.body.tools?.length) arrivals.emit('turn', turn)
    else answer(turn, { text: 'A review' })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  atEnd(() => server.close().closeAllConnections())

  const nextTurn = async (): Promise<Turn> => (await turns.next()).value[0]
  let turn = nextTurn()
  let calls = 0
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    heard,
    whenAsked: async () => void (await turn),
    async call(tool, input) {
      const id = `toolu_${++calls}`
      answer(await turn, { id, tool, input })
      turn = nextTurn()
      return resultOf(await turn, id)
    },
    finish: async (text) => answer(await turn, { text }),
  }
}

function resultOf({ body: { messages = [], input = [] } }: Turn, id: string): string {
  const result =
    messages.flatMap(({ content }) => content as Item[]).find((block) => block.tool_use_id === id)?.content ??
    input.findLast((item) => item.call_id === id)?.output
  return Array.isArray(result) ? result.map(({ text }) => text ?? '').join('\n') : String(result)
}

function answer({ path, body, response }: Turn, move: Move): void {
  const events = path === '/v1/messages' ? messageEvents(body.model, move) : responseEvents(move)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''))
}

const usage = { input_tokens: 100, output_tokens: 10 }

function messageEvents(model: string, move: Move): Event[] {
  const [block, delta, reason] =
    'text' in move
      ? [{ type: 'text', text: '' }, { type: 'text_delta', text: move.text }, 'end_turn']
      : [
          { type: 'tool_use', id: move.id, name: move.tool, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(move.input) },
          'tool_use',
        ]
  const message = { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', content: [], model, usage }
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: reason }, usage },
    { type: 'message_stop' },
  ]
}

function responseEvents(move: Move): Event[] {
  const id = `resp_${crypto.randomUUID()}`
  const item =
    'text' in move
      ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: move.text }] }
      : { type: 'function_call', call_id: move.id, ...namespaced(move.tool), arguments: JSON.stringify(move.input) }
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.added', output_index: 0, item },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id, usage: { ...usage, total_tokens: 110 } } },
  ]
}

/** Codex names an MCP tool by its server's namespace and its own name. */
function namespaced(tool: string): { name: string; namespace?: string } {
  const [, namespace, name = tool] = /^(mcp__.+)__(.+)$/.exec(tool) ?? []
  return { name, namespace }
}
