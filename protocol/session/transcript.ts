import { findAbandoned } from './branches.ts'
import type { Content } from './content.ts'
import { amountOf, blocksOf, type Fields, fieldsOf, listOf, timeOf } from './fields.ts'
import type { Item, ToolItem } from './model.ts'

type Place = Pick<Item, 'id' | 'segment' | 'time' | 'speaker' | 'abandoned'>

const user = 'User'
const internalTypes: unknown[] = ['session', 'usage', 'context_edit', 'label', 'session_info']

/** Turns Pi's entries into items, one segment after another. It copies only the fields that it names. */
export class Transcript {
  readonly items: Item[] = []
  readonly #content: Content
  /** The calls that wait for a result, by their id. */
  readonly #calls = new Map<unknown, ToolItem>()
  #agent = 'Agent'

  constructor(content: Content) {
    this.#content = content
  }

  addSegment(entries: Fields[], segment: number): void {
    const abandoned = findAbandoned(entries)
    this.#calls.clear()
    for (const [index, entry] of entries.entries()) {
      this.#addEntry(entry, {
        id: `${segment}-${index}`,
        segment,
        time: timeOf(entry.timestamp),
        speaker: this.#agent,
        abandoned: abandoned[index] || undefined,
      })
    }
  }

  #addEntry(entry: Fields, place: Place): void {
    const content = this.#content
    switch (entry.type) {
      case 'message':
        this.#addMessage(fieldsOf(entry.message), place)
        break
      case 'model_change':
        this.#addStatus(place, `Model: ${content.line(entry.provider)}/${content.line(entry.modelId)}`)
        break
      case 'thinking_level_change':
        this.#addStatus(place, `Thinking level: ${content.line(entry.thinkingLevel)}`)
        break
      case 'compaction': {
        const tokensBefore = amountOf(entry.tokensBefore)
        this.items.push({ ...place, kind: 'compaction', text: content.text(entry.summary), tokensBefore })
        break
      }
      case 'branch_summary':
        this.items.push({ ...place, kind: 'branch_summary', text: content.text(entry.summary) })
        break
      case 'custom':
        this.#addCustom(entry.customType, fieldsOf(entry.data), place)
        break
      case 'custom_message':
        if (entry.display === true) this.items.push({ ...place, kind: 'status', ...content.blocks(entry.content) })
        break
      default:
        if (!internalTypes.includes(entry.type)) this.#addUnknown(place, entry.type)
    }
  }

  #addCustom(type: unknown, data: Fields, place: Place): void {
    const content = this.#content
    const call = this.#calls.get(data.toolCallId)
    if (type === 'runwield.active_agent') {
      this.#agent = content.line(data.displayName) || content.line(data.agentName) || this.#agent
      if (this.#agent !== place.speaker) this.#addStatus({ ...place, speaker: this.#agent }, `Agent: ${this.#agent}`)
    } else if (type === 'runwield.backend_status') {
      this.#addStatus(place, `${content.line(data.backend)}: ${content.text(data.message)}`)
    } else if (type === 'runwield.workflow_tool_event' && data.state === 'accepted' && call) {
      // This may be all the answer that the call gets. A result that follows takes its place.
      call.output = content.text(fieldsOf(data.payload).message) || 'Accepted.'
    }
  }

  #addMessage(message: Fields, place: Place): void {
    switch (message.role) {
      case 'user':
        this.#addUser(blocksOf(message.content), place)
        break
      case 'assistant':
        this.#addAssistant(message, place)
        break
      case 'toolResult':
        this.#addResult(message, place)
        break
      case 'bashExecution':
        this.#addShell(message, place)
        break
      case 'system':
        this.#addSystem(message, place)
        break
      default:
        this.#addUnknown(place, message.role)
    }
  }

  #addUser(blocks: Fields[], place: Place): void {
    // Older transcripts put the results of tools in the user's message.
    const own = blocks.filter(({ type }) => type !== 'tool_result')
    for (const [index, { type, tool_use_id, content, is_error }] of blocks.entries()) {
      if (type !== 'tool_result') continue
      this.#addResult({ toolCallId: tool_use_id, content, isError: is_error }, { ...place, id: `${place.id}-${index}` })
    }
    if (own.length) this.items.push({ ...place, speaker: user, kind: 'user', ...this.#content.blocks(own) })
  }

  #addAssistant(message: Fields, entryPlace: Place): void {
    const content = this.#content
    const blocks = blocksOf(message.content)
    for (const [index, block] of blocks.entries()) {
      const place = { ...entryPlace, id: `${entryPlace.id}-${index}` }
      if (block.type === 'text' || block.type === 'image') {
        const { text, images } = content.blocks([block])
        if (!text.trim() && !images) continue
        this.items.push({ ...place, kind: 'assistant', text, images, model: content.line(message.model) || undefined })
      } else if (block.type === 'thinking' || block.type === 'reasoning') {
        // What a provider withheld is opaque, like a signature.
        const text = block.redacted ? '' : content.text(block.thinking ?? block.reasoning ?? block.text)
        if (text.trim()) this.items.push({ ...place, kind: 'thinking', text })
      } else if (block.type === 'toolCall' || block.type === 'tool_use') {
        const call: ToolItem = { ...place, kind: 'tool', ...content.call(block.name, block.arguments ?? block.input) }
        call.diff = this.#diffOfEdits(fieldsOf(block.arguments ?? block.input))
        if (typeof block.id === 'string') this.#calls.set(block.id, call)
        this.items.push(call)
      } else {
        this.#addUnknown(place, block.type)
      }
    }
    const ending = content.text(message.errorMessage) || endings.get(message.stopReason)
    if (ending) this.items.push({ ...entryPlace, kind: 'status', text: ending, failed: true })
  }

  /** Stands in until a result brings the tool's own diff. */
  #diffOfEdits(input: Fields): string | undefined {
    const edits = [input, ...listOf(input.edits)].filter(({ oldText }) => typeof oldText === 'string')
    const marked = (mark: string, value: unknown): string[] =>
      value ? [mark + this.#content.text(value).replaceAll('\n', `\n${mark}`)] : []
    const hunks = edits.map(({ oldText, newText }) => [...marked('-', oldText), ...marked('+', newText)].join('\n'))
    return hunks.join('\n…\n') || undefined
  }

  #addResult({ toolCallId, toolName, content, details, isError }: Fields, place: Place): void {
    let call = this.#calls.get(toolCallId)
    // A result on another branch than its call stands alone, and leaves the call to the result on its own branch.
    if (call && call.abandoned === place.abandoned) {
      this.#calls.delete(toolCallId)
    } else {
      call = { ...place, kind: 'tool', ...this.#content.call(toolName ?? 'result', {}) }
      this.items.push(call)
    }
    const { text, images } = this.#content.blocks(content)
    const diff = this.#content.text(fieldsOf(details).diff) || call.diff
    Object.assign(call, { output: text, images, diff, failed: isError === true || undefined })
  }

  #addShell({ command, output, exitCode, cancelled, truncated }: Fields, place: Place): void {
    const hasFailed = typeof exitCode === 'number' && exitCode !== 0
    const notes = [truncated && '[cut short]', cancelled && '[cancelled]', hasFailed && `[exit code ${exitCode}]`]
    this.items.push({
      ...place,
      speaker: user,
      kind: 'tool',
      ...this.#content.call('shell', { command }),
      output: [this.#content.text(output), ...notes].filter(Boolean).join('\n'),
      failed: hasFailed || cancelled === true || undefined,
    })
  }

  #addSystem(message: Fields, place: Place): void {
    const content = this.#content
    if (!content.included.systemPrompts) {
      content.leftOut.systemPrompts += 1
      return
    }
    const sections = Object.entries(fieldsOf(message.sections)).map(
      ([name, prompt]) => `[${content.line(name)}]\n${content.text(prompt, name)}`,
    )
    const text = [content.blocks(message.content).text, ...sections].filter(Boolean).join('\n\n')
    if (text) this.items.push({ ...place, kind: 'system', text })
  }

  #addStatus(place: Place, text: string): void {
    this.items.push({ ...place, kind: 'status', text })
  }

  #addUnknown(place: Place, type: unknown): void {
    this.items.push({ ...place, kind: 'unknown', type: this.#content.line(type) })
  }
}

const endings = new Map<unknown, string>([
  ['error', 'The request failed.'],
  ['aborted', 'The reply was stopped.'],
  ['length', 'The reply was cut off at its length limit.'],
])
