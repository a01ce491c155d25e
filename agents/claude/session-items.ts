// Turns Claude Code's lines into items. It copies only the fields that it names: the others repeat secrets, or hold the
// vendor's prompts.
import type { Item, ToolItem } from '../../protocol/session/model.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { findAbandoned } from '../branches.ts'
import { callOf, contentOf, diffOfEdits, type ItemPlace, user, withoutPreamble } from '../content.ts'
import { amountOf, blocksOf, type Fields, fieldsOf, listOf, optionalText, textOf } from '../fields.ts'

export class ClaudeItems {
  readonly items: Item[] = []
  /** Each call, by its id and by the id of any subagent that it started. */
  readonly calls = new Map<unknown, ToolItem>()

  constructor(lines: Fields[]) {
    const abandoned = findAbandonedLines(lines)
    const seen = new Set<unknown>()
    for (const [index, line] of lines.entries()) {
      if (line.uuid && seen.size === seen.add(line.uuid).size) continue
      const place = { id: `0-${index}`, segment: 0, time: time(line.timestamp), speaker: 'Claude' }
      this.#addLine(line, { ...place, abandoned: abandoned[index] || undefined })
    }
  }

  #addLine(line: Fields, place: ItemPlace): void {
    const message = fieldsOf(line.message)
    if (line.type === 'system') this.#addSystem(line, place)
    else if (line.type === 'assistant') this.#addAssistant(line, message, place)
    else if (line.isCompactSummary) this.#addSummary(contentOf(message.content).text, place)
    else if (line.type === 'user' && !line.isMeta) this.#addUser(line, blocksOf(message.content), place)
  }

  #addSystem({ subtype, compactMetadata, error, content }: Fields, place: ItemPlace): void {
    if (subtype === 'compact_boundary') {
      const tokensBefore = amountOf(fieldsOf(compactMetadata).preTokens)
      this.items.push({ ...place, kind: 'compaction', text: '', tokensBefore })
    } else if (subtype === 'api_error') {
      const cause = textOf(fieldsOf(error).formatted) || textOf(fieldsOf(error).message)
      this.items.push({
        ...place,
        kind: 'status',
        text: `Trying again after an API error. ${cause}`.trim(),
        failed: true,
      })
    } else if (subtype === 'local_command') this.#addWrapped(textOf(content), place)
  }

  #addSummary(summary: string, place: ItemPlace): void {
    const [text = ''] = withoutPreamble(summary).split(closingInstructions, 1)
    const last = this.items.at(-1)
    if (last?.kind === 'compaction' && !last.text) last.text = text
    else this.items.push({ ...place, kind: 'compaction', text })
  }

  #addAssistant(line: Fields, message: Fields, linePlace: ItemPlace): void {
    const model = optionalText(message.model)
    if (line.isApiErrorMessage || model === '<synthetic>') {
      const failed = line.isApiErrorMessage === true || undefined
      this.items.push({ ...linePlace, kind: 'status', text: contentOf(message.content).text, failed })
      return
    }
    for (const [index, block] of blocksOf(message.content).entries()) {
      const place = { ...linePlace, id: `${linePlace.id}-${index}` }
      if (block.type === 'text') {
        const text = textOf(block.text)
        if (text.trim()) this.items.push({ ...place, kind: 'assistant', text, model })
      } else if (block.type === 'thinking' || block.type === 'redacted_thinking') {
        const text = textOf(block.thinking)
        if (text.trim()) this.items.push({ ...place, kind: 'thinking', text })
      } else if (textOf(block.type).endsWith('tool_use')) {
        const input = fieldsOf(block.input)
        const edits = [input, ...listOf(input.edits)].map((edit) => ({
          oldText: edit.old_string,
          newText: edit.new_string,
        }))
        const call: ToolItem = { ...place, ...callOf(block.name, block.input), diff: diffOfEdits(edits) }
        this.calls.set(block.id, call)
        this.items.push(call)
      } else if (block.tool_use_id) this.#addResult(block, {}, place)
      else this.items.push({ ...place, kind: 'unknown', type: textOf(block.type) })
    }
  }

  #addUser(line: Fields, blocks: Fields[], linePlace: ItemPlace): void {
    const own: Fields[] = []
    for (const [index, block] of blocks.entries()) {
      const place = { ...linePlace, id: `${linePlace.id}-${index}` }
      if (block.type === 'tool_result') this.#addResult(block, fieldsOf(line.toolUseResult), place)
      else if (block.type !== 'text' || !this.#addWrapped(textOf(block.text), place)) own.push(block)
    }
    const { text, images } = shownPartOf(own)
    if (text.trim() || images) this.items.push({ ...linePlace, speaker: user, kind: 'user', text: text.trim(), images })
  }

  /** Commands, their output and notices are written as the user's text, in tags. Returns false for any other text. */
  #addWrapped(wrapped: string, place: ItemPlace): boolean {
    const text = withoutReminders(wrapped).trim()
    const inTags = (...names: string[]): string[] => names.flatMap((name) => between(text, name).trim() || [])
    const last = this.items.at(-1)
    if (text.startsWith('<command-')) {
      this.items.push({ ...place, speaker: user, kind: 'user', text: inTags('command-name', 'command-args').join(' ') })
    } else if (text.startsWith('<bash-input>')) {
      this.items.push({ ...place, speaker: user, ...callOf('shell', { command: between(text, 'bash-input') }) })
    } else if (text.startsWith('<bash-std') && last?.kind === 'tool' && last.speaker === user) {
      last.output = inTags('bash-stdout', 'bash-stderr').join('\n')
    } else if (/^<(?:local-command-|task-notification>)/.test(text)) {
      const notice = inTags('local-command-stdout', 'local-command-stderr', 'summary').join('\n')
      if (notice) this.items.push({ ...place, kind: 'status', text: notice })
    } else if (/^\[Request interrupted by user[ \w]*\]$/.test(text)) {
      this.items.push({ ...place, kind: 'status', text: 'The reply was stopped.', failed: true })
    } else return false
    return true
  }

  #addResult({ tool_use_id, content, is_error }: Fields, result: Fields, place: ItemPlace): void {
    let call = this.calls.get(tool_use_id)
    if (!call) {
      call = { ...place, ...callOf('result', {}) }
      this.items.push(call)
    }
    if (result.agentId && !this.calls.has(result.agentId)) this.calls.set(result.agentId, call)
    // What the model is given wraps a subagent's report in the vendor's instructions.
    const { text, images } = shownPartOf(result.agentId ? (result.content ?? 'Started.') : content)
    const diff = diffOfPatch(listOf(result.structuredPatch)) || call.diff
    Object.assign(call, { output: text, images, diff, failed: is_error === true || undefined })
  }
}

const closingInstructions =
  /\n+(?:If you need specific details from before compaction|(?:Please c|C)ontinue the conversation from where)/

function shownPartOf(content: unknown): ReturnType<typeof contentOf> {
  const { text, images } = contentOf(content)
  return { text: withoutReminders(text), images }
}

function withoutReminders(text: string): string {
  const [opening, closing] = ['<system-reminder>', '</system-reminder>']
  const [start = '', ...rest] = text.split(opening)
  const after = (part: string): string => {
    const end = part.indexOf(closing)
    return end < 0 ? opening + part : part.slice(end + closing.length)
  }
  return rest.length ? (start + rest.map(after).join('')).trimEnd() : text
}

function between(text: string, tag: string): string {
  const [start, end] = [text.indexOf(`<${tag}>`), text.lastIndexOf(`</${tag}>`)]
  return start < 0 || end < start ? '' : text.slice(start + tag.length + 2, end)
}

function diffOfPatch(hunks: Fields[]): string {
  const range = (start: unknown, count: unknown): string => `${amountOf(start) ?? 0},${amountOf(count) ?? 0}`
  return hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...(Array.isArray(lines) ? lines.map(textOf) : []),
    ])
    .join('\n')
}

/**
 * The results of parallel calls hang from different lines of one response, so not every line off the last branch was
 * abandoned. A response stands or falls whole, a prompt by itself, and any other line with the one before it.
 */
function findAbandonedLines(lines: Fields[]): boolean[] {
  const end = lines.findLastIndex(({ type }) => type === 'user' || type === 'assistant') + 1
  const isOff = findAbandoned(
    lines.slice(0, end).map(({ uuid, parentUuid, logicalParentUuid, subtype }) => ({
      id: uuid,
      parentId: subtype === 'compact_boundary' ? (logicalParentUuid ?? undefined) : parentUuid,
    })),
  )
  const responseOf = ({ message, uuid }: Fields): unknown => fieldsOf(message).id ?? uuid
  const kept = new Set(lines.filter((_, index) => !isOff[index]).map(responseOf))
  let isAbandoned = false
  return lines.map((line, index) => {
    const isResult = listOf(fieldsOf(line.message).content).some(({ type }) => type === 'tool_result')
    if (line.type === 'assistant' || (line.type === 'user' && !isResult)) isAbandoned = !kept.has(responseOf(line))
    return isAbandoned && Boolean(isOff[index])
  })
}
