import type { Item, ToolItem } from '../../protocol/session/model.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { findAbandoned } from '../branches.ts'
import { callOf, contentOf, diffOfEdits, type ItemPlace, user } from '../content.ts'
import { amountOf, blocksOf, type Fields, fieldsOf, listOf, optionalText, textOf } from '../fields.ts'
import { type SubagentWork, withSubagents } from '../subagents.ts'

const maxNesting = 8
const internalTypes: unknown[] = ['session', 'usage', 'context_edit', 'label', 'session_info']

/**
 * Turns Pi's entries into items, and copies only the fields that it names. wld is built on Pi, so each segment of its
 * Sessions is such a list of entries, with a few kinds of its own.
 */
export class PiItems {
  readonly items: Item[] = []
  /** The calls that wait for a result, by their id. */
  readonly #calls = new Map<unknown, ToolItem>()
  readonly #subagents: SubagentWork[] = []
  readonly #depth: number
  #agent: string

  /** `agent` speaks until an entry names another. `depth` counts the subagents that this transcript lies within. */
  constructor(agent = 'Agent', depth = 0) {
    this.#agent = agent
    this.#depth = depth
  }

  withSubagents(): Item[] {
    return withSubagents(this.items, this.#subagents)
  }

  addSegment(entries: Fields[], segment: number): void {
    const abandoned = findAbandoned(entries.map((entry) => (entry.type === 'session' ? {} : entry)))
    this.#calls.clear()
    for (const [index, entry] of entries.entries()) {
      this.#addEntry(entry, {
        id: `${segment}-${index}`,
        segment,
        time: time(entry.timestamp),
        speaker: this.#agent,
        abandoned: abandoned[index] || undefined,
      })
    }
  }

  #addEntry(entry: Fields, place: ItemPlace): void {
    switch (entry.type) {
      case 'message':
        this.#addMessage(fieldsOf(entry.message), place)
        break
      case 'model_change':
        this.#addStatus(place, `Model: ${textOf(entry.provider)}/${textOf(entry.modelId)}`)
        break
      case 'thinking_level_change':
        this.#addStatus(place, `Thinking level: ${textOf(entry.thinkingLevel)}`)
        break
      case 'compaction': {
        const tokensBefore = amountOf(entry.tokensBefore)
        this.items.push({ ...place, kind: 'compaction', text: textOf(entry.summary), tokensBefore })
        break
      }
      case 'branch_summary':
        this.items.push({ ...place, kind: 'branch_summary', text: textOf(entry.summary) })
        break
      case 'custom':
        this.#addCustom(entry.customType, fieldsOf(entry.data), place)
        break
      case 'custom_message':
        if (entry.display === true) this.items.push({ ...place, kind: 'status', ...contentOf(entry.content) })
        break
      default:
        if (!internalTypes.includes(entry.type)) this.#addUnknown(place, entry.type)
    }
  }

  #addCustom(type: unknown, data: Fields, place: ItemPlace): void {
    const call = this.#calls.get(data.toolCallId)
    if (type === 'runwield.active_agent') {
      this.#agent = textOf(data.displayName) || textOf(data.agentName) || this.#agent
      if (this.#agent !== place.speaker) this.#addStatus({ ...place, speaker: this.#agent }, `Agent: ${this.#agent}`)
    } else if (type === 'runwield.backend_status') {
      this.#addStatus(place, `${textOf(data.backend)}: ${textOf(data.message)}`)
    } else if (type === 'runwield.named_invocation') {
      // The longer request is the skill's own prompt, so it is shared only if the system prompts are.
      this.#addStatus(
        place,
        `${textOf(data.compactInvocation)} was expanded into a longer request, which counts as a system prompt.`,
      )
      this.items.push({ ...place, id: `${place.id}-0`, kind: 'system', text: textOf(data.expandedRequest) })
    } else if (type === 'runwield.workflow_tool_event' && data.state === 'accepted' && call) {
      // This may be all the answer that the call gets. A result that follows takes its place.
      call.output = textOf(fieldsOf(data.payload).message) || 'Accepted.'
    }
  }

  #addMessage(message: Fields, place: ItemPlace): void {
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

  #addUser(blocks: Fields[], place: ItemPlace): void {
    // Older transcripts put the results of tools in the user's message.
    const own = blocks.filter(({ type }) => type !== 'tool_result')
    for (const [index, { type, tool_use_id, content, is_error }] of blocks.entries()) {
      if (type !== 'tool_result') continue
      this.#addResult({ toolCallId: tool_use_id, content, isError: is_error }, { ...place, id: `${place.id}-${index}` })
    }
    if (own.length) this.items.push({ ...place, speaker: user, kind: 'user', ...contentOf(own) })
  }

  #addAssistant(message: Fields, entryPlace: ItemPlace): void {
    const blocks = blocksOf(message.content)
    for (const [index, block] of blocks.entries()) {
      const place = { ...entryPlace, id: `${entryPlace.id}-${index}` }
      if (block.type === 'text' || block.type === 'image') {
        const { text, images } = contentOf([block])
        if (!text.trim() && !images) continue
        this.items.push({ ...place, kind: 'assistant', text, images, model: optionalText(message.model) })
      } else if (block.type === 'thinking' || block.type === 'reasoning') {
        // What a provider withheld is opaque, like a signature.
        const text = block.redacted ? '' : textOf(block.thinking ?? block.reasoning ?? block.text)
        if (text.trim()) this.items.push({ ...place, kind: 'thinking', text })
      } else if (block.type === 'toolCall' || block.type === 'tool_use') {
        const call: ToolItem = { ...place, ...callOf(block.name, block.arguments ?? block.input) }
        const input = fieldsOf(block.arguments ?? block.input)
        call.diff = diffOfEdits([input, ...listOf(input.edits)])
        if (typeof block.id === 'string') this.#calls.set(block.id, call)
        this.items.push(call)
      } else {
        this.#addUnknown(place, block.type)
      }
    }
    const ending = textOf(message.errorMessage) || endings.get(message.stopReason)
    if (ending) this.items.push({ ...entryPlace, kind: 'status', text: ending, failed: true })
  }

  #addResult({ toolCallId, toolName, content, details, isError }: Fields, place: ItemPlace): void {
    let call = this.#calls.get(toolCallId)
    // A result on another branch than its call stands alone, and leaves the call to the result on its own branch.
    if (call && call.abandoned === place.abandoned) {
      this.#calls.delete(toolCallId)
    } else {
      call = { ...place, ...callOf(toolName ?? 'result', {}) }
      this.items.push(call)
    }
    const { text, images } = contentOf(content)
    const diff = textOf(fieldsOf(details).diff) || call.diff
    Object.assign(call, { output: text, images, diff, failed: isError === true || undefined })
    if (this.#depth < maxNesting) this.#addSubagents(listOf(fieldsOf(details).results), call)
  }

  /** Pi's example extension for subagents saves no file for them, and puts their messages in its result. */
  #addSubagents(results: Fields[], call: ToolItem): void {
    for (const [index, { agent, messages }] of results.entries()) {
      const work = new PiItems(this.#agent, this.#depth + 1)
      work.addSegment(
        listOf(messages).map((message) => ({ type: 'message', message })),
        call.segment,
      )
      const label = `${textOf(agent) || 'Subagent'}${results.length > 1 ? ` ${index + 1}` : ''}`
      this.#subagents.push({ label, call, items: work.items })
      for (const nested of work.#subagents) this.#subagents.push(nested)
    }
  }

  #addShell({ command, output, exitCode, cancelled, truncated }: Fields, place: ItemPlace): void {
    const hasFailed = typeof exitCode === 'number' && exitCode !== 0
    const notes = [truncated && '[cut short]', cancelled && '[cancelled]', hasFailed && `[exit code ${exitCode}]`]
    this.items.push({
      ...place,
      speaker: user,
      ...callOf('shell', { command }),
      output: [textOf(output), ...notes].filter(Boolean).join('\n'),
      failed: hasFailed || cancelled === true || undefined,
    })
  }

  #addSystem(message: Fields, place: ItemPlace): void {
    const sections = Object.entries(fieldsOf(message.sections)).map(
      ([name, prompt]) => `[${textOf(name)}]\n${textOf(prompt)}`,
    )
    const text = [contentOf(message.content).text, ...sections].filter(Boolean).join('\n\n')
    this.items.push({ ...place, kind: 'system', text })
  }

  #addStatus(place: ItemPlace, text: string): void {
    this.items.push({ ...place, kind: 'status', text })
  }

  #addUnknown(place: ItemPlace, type: unknown): void {
    this.items.push({ ...place, kind: 'unknown', type: textOf(type) })
  }
}

const endings = new Map<unknown, string>([
  ['error', 'The request failed.'],
  ['aborted', 'The reply was stopped.'],
  ['length', 'The reply was cut off at its length limit.'],
])
