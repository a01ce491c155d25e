// Turns Codex's lines into items. Messages come from its events, because what the model saw also holds injected context
// and the vendor's prompts. It copies only the fields that it names.
import type { Item, ToolItem } from '../../protocol/session/model.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { callOf, contentOf, type ItemPlace, markedLines, user, withoutPreamble } from '../content.ts'
import { type Fields, fieldsOf, listOf, textOf } from '../fields.ts'
import { parseLine } from '../json-lines.ts'
import { tellsOfFailure } from './usage.ts'

export class CodexItems {
  readonly items: Item[] = []
  /** Each call, by its id and by the id of any thread that it started. */
  readonly calls = new Map<unknown, ToolItem>()
  /** The scripts that call tools and have not ended, each with the number of tools that had run before it. */
  readonly #scripts = new Map<ToolItem, number>()
  /** The scripts that the tools which they ran stand for. */
  readonly #replaced = new Set<Item>()
  /** The index of the first item of each of the user's turns. */
  readonly #turns: number[] = []
  #toolsRun = 0
  #model: string | undefined

  constructor(lines: Fields[]) {
    for (const [index, { type, payload, timestamp }] of lines.entries()) {
      const place = { id: `0-${index}`, segment: 0, time: time(timestamp), speaker: 'Codex' }
      const fields = fieldsOf(payload)
      if (type === 'event_msg') this.#addEvent(fields.type === 'item_completed' ? fieldsOf(fields.item) : fields, place)
      else if (type === 'response_item') this.#addResponse(fields, place)
      else if (type === 'turn_context') this.#setModel(textOf(fields.model), place)
      else if (type === 'compacted')
        this.items.push({ ...place, kind: 'compaction', text: withoutPreamble(textOf(fields.message)) })
    }
    this.items = this.items.filter((item) => !this.#replaced.has(item))
  }

  #setModel(model: string, place: ItemPlace): void {
    if (model && this.#model && model !== this.#model)
      this.items.push({ ...place, kind: 'status', text: `Model: ${model}` })
    this.#model = model || this.#model
  }

  /** A paginated file has items where an older one has events, with much the same fields. */
  #addEvent(event: Fields, place: ItemPlace): void {
    switch (event.type) {
      case 'user_message':
      case 'UserMessage': {
        const images = [event.images, event.local_images].flat().flatMap((url) => (url ? { type: 'image', url } : []))
        const content = event.content ? listOf(event.content) : [{ type: 'text', text: event.message }, ...images]
        this.#turns.push(this.items.length)
        this.items.push({ ...place, speaker: user, kind: 'user', ...contentOf(content.map(asBlock)) })
        break
      }
      case 'agent_message':
      case 'AgentMessage':
      case 'Plan': {
        const text = textOf(event.message ?? event.text) || contentOf(listOf(event.content).map(asBlock)).text
        if (text.trim()) this.items.push({ ...place, kind: 'assistant', text, model: this.#model })
        break
      }
      case 'agent_reasoning':
      case 'agent_reasoning_raw_content':
      case 'Reasoning': {
        const text = [event.text, event.summary_text, event.raw_content].flat().map(textOf).filter(Boolean).join('\n\n')
        if (text.trim()) this.items.push({ ...place, kind: 'thinking', text })
        break
      }
      case 'exec_command_end':
      case 'CommandExecution': {
        const speaker = event.source === 'user_shell' ? user : place.speaker
        const call = callOf('shell', { command: commandOf(event.command) })
        this.#addRun(
          event,
          { ...place, speaker, ...call },
          withExitCode(textOf(event.aggregated_output), event.exit_code),
        )
        break
      }
      case 'patch_apply_end':
      case 'FileChange': {
        const changes = fieldsOf(event.changes)
        const call = { ...place, ...callOf('apply_patch', { path: Object.keys(changes).join('\n') }) }
        const shown = this.#addRun(event, call, { output: textOf(event.stdout) + textOf(event.stderr) })
        shown.diff = diffOfChanges(changes) || shown.diff
        break
      }
      case 'mcp_tool_call_end':
      case 'McpToolCall': {
        const { server, tool, arguments: values } = fieldsOf(event.invocation ?? event)
        const { Ok = event.result, Err = fieldsOf(event.error).message } = fieldsOf(event.result)
        const { text, images } = contentOf(fieldsOf(Ok).content)
        const call = { ...place, ...callOf(`${textOf(server)}.${textOf(tool)}`, values) }
        const failed = Boolean(Err || fieldsOf(Ok).isError) || undefined
        this.#addRun(event, call, { output: text || textOf(Err), images, failed })
        break
      }
      case 'SubAgentActivity':
        this.#link(event.agent_thread_id, this.calls.get(event.id))
        break
      case 'task_complete':
      case 'error': {
        const text = textOf(fieldsOf(event.error ?? event).message)
        if (text) this.items.push({ ...place, kind: 'status', text, failed: true })
        break
      }
      case 'turn_aborted':
        this.items.push({ ...place, kind: 'status', text: 'The reply was stopped.', failed: true })
        break
      case 'thread_rolled_back': {
        const count = Number(event.num_turns)
        const [start] = count > 0 ? this.#turns.splice(-count) : []
        for (const item of this.items.slice(start ?? this.items.length)) item.abandoned = true
        break
      }
    }
  }

  /** Records what a tool did: on its call if the model made one, and as a call of its own if a script did. */
  #addRun({ id, call_id = id, status, success }: Fields, own: ToolItem, result: Partial<ToolItem>): ToolItem {
    const call = this.calls.get(call_id ?? '') ?? own
    if (call === own) {
      this.items.push(call)
      this.#toolsRun += 1
    }
    const failed = result.failed || status === 'failed' || status === 'declined' || success === false || undefined
    return Object.assign(call, result, { failed })
  }

  #addResponse(response: Fields, place: ItemPlace): void {
    const { type, name, call_id, input, action } = response
    if (type === 'function_call_output' || type === 'custom_tool_call_output') {
      this.#addOutput(this.calls.get(call_id ?? ''), response.output)
      return
    }
    let call: ToolItem
    if (type === 'function_call') {
      const values = parseLine(textOf(response.arguments)) ?? { arguments: response.arguments }
      call = { ...place, ...callOf(name, { ...values, command: commandOf(values.command) }) }
    } else if (type === 'custom_tool_call' && name === 'apply_patch') {
      const paths = [...textOf(input).matchAll(/^\*\*\* \w+ File: (.*)/gm)].map(([, path]) => path)
      call = { ...place, ...callOf(name, { path: paths.join('\n') }), diff: textOf(input) }
    } else if (type === 'custom_tool_call') {
      call = { ...place, ...callOf(name, { input }) }
      if (/\btools\.(?:exec_command|apply_patch|mcp_)/.test(textOf(input))) this.#scripts.set(call, this.#toolsRun)
    } else if (type === 'local_shell_call') {
      call = { ...place, ...callOf('shell', { command: commandOf(fieldsOf(action).command) }) }
    } else if (type === 'web_search_call') {
      call = { ...place, ...callOf('web_search', action), output: '' }
    } else return
    this.calls.set(call_id, call)
    this.items.push(call)
  }

  #addOutput(call: ToolItem | undefined, output: unknown): void {
    if (!call) return
    const { text, images } = contentOf(typeof output === 'string' ? output : listOf(output).map(asBlock))
    const failed = tellsOfFailure(text)
    if (!failed && this.#toolsRun > (this.#scripts.get(call) ?? this.#toolsRun)) this.#replaced.add(call)
    const wrapped = parseLine(text)
    this.#link(wrapped?.agent_id, call)
    // An event has already given the output, without what Codex wraps it in for the model.
    if (call.output !== undefined) return
    const [heading = '', code] = outputHeading.exec(text) ?? []
    const result = wrapped?.metadata
      ? withExitCode(textOf(wrapped.output), fieldsOf(wrapped.metadata).exit_code)
      : withExitCode(text.slice(heading.length), Number(code ?? 0))
    Object.assign(call, result, { images, failed: failed || result.failed })
  }

  #link(threadId: unknown, call: ToolItem | undefined): void {
    if (threadId && call && !this.calls.has(threadId)) this.calls.set(threadId, call)
  }
}

const outputHeading =
  /^(?:Chunk ID: .*\nWall time: .*\n|Script completed\n)?(?:(?:Process exited with code|Exit code:) (-?\d+)\n)?(?:(?:Wall time|Original token count|Total output lines|Process running).*\n){1,3}Output:\n+/

function withExitCode(output: string, code: unknown): Pick<ToolItem, 'output' | 'failed'> {
  if (typeof code !== 'number' || code === 0) return { output }
  return { output: `${output.trimEnd()}\n[exit code ${code}]`.trimStart(), failed: true }
}

/** A command is a list of words, which mostly hands one script to a shell. */
function commandOf(command: unknown): unknown {
  if (!Array.isArray(command)) return command
  return command.length === 3 && /^-l?c$/.test(textOf(command[1])) ? command[2] : command.map(textOf).join(' ')
}

/** Gives a part of Codex's content the shape that `contentOf` reads. */
function asBlock({ type, text, url, image_url = url }: Fields): Fields {
  if (!/image/i.test(textOf(type))) return { type: typeof text === 'string' ? 'text' : type, text }
  const [, mimeType, data] = /^data:([\w/]+);base64,(.*)/s.exec(textOf(image_url)) ?? []
  return { type: 'image', mimeType, data }
}

function diffOfChanges(changes: Fields): string {
  const files = Object.entries(changes)
  return files
    .flatMap(([path, change]) => {
      const { type, unified_diff, content } = fieldsOf(change)
      const diff = textOf(unified_diff) || markedLines(type === 'delete' ? '-' : '+', textOf(content).trimEnd())
      return files.length > 1 ? [path, diff.trimEnd()] : diff.trimEnd()
    })
    .join('\n')
}
