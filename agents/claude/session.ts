import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Item } from '../../protocol/session/model.ts'
import { type Fields, optionalText, textOf } from '../fields.ts'
import { parseLine } from '../json-lines.ts'
import { withSubagents } from '../subagents.ts'
import { readFirstLine } from '../transcripts/read.ts'
import { sessionFormatOf } from '../transcripts/session.ts'
import { pathsIn } from '../transcripts/session-files.ts'
import type { Gathered, OpenTranscript } from '../transcripts/session-reader.ts'
import { ClaudeItems } from './session-items.ts'
import { claudeUsage } from './usage.ts'

export const claudeSessions = sessionFormatOf({
  title: 'Claude Code',
  usage: claudeUsage,
  openingOf: ({ uuid, sessionId, type, cwd, isSidechain }) =>
    uuid && sessionId && type ? { directory: textOf(cwd), isSubagent: isSidechain === true } : undefined,
  itemsOf: (lines) => new ClaudeItems(lines).items,
  gather,
})

function gather({ path, lines, files }: OpenTranscript): Gathered {
  const conversation = lines.filter(({ uuid }) => uuid)
  const isSubagent = conversation.every(({ isSidechain }) => isSidechain)
  const related = isSubagent ? [] : relatedPaths(path, conversation)
  // The oldest releases write a subagent's lines into its parent's file. They are blanked, so that ids keep their place.
  const main = new ClaudeItems(lines.map((line) => (line.isSidechain && !isSubagent ? {} : line)))
  const subagents = related
    .filter((each) => basename(each).startsWith('agent-'))
    .map((each) => ({ path: each, work: new ClaudeItems(files.read(each)) }))
    .sort((a, b) => (a.work.items[0]?.time ?? '').localeCompare(b.work.items[0]?.time ?? ''))
  const calls = new Map([main, ...subagents.map(({ work }) => work)].flatMap((work) => [...work.calls]))
  const runId = optionalText(conversation.at(-1)?.sessionId)

  const shown = subagents.flatMap(({ path: each, work: { items } }) => {
    // Until a subagent has finished, only its description names the call that started it.
    const described = readDescription(each)
    const call = calls.get(basename(each, '.jsonl').slice('agent-'.length)) ?? calls.get(described.toolUseId ?? '')
    // A file with neither a call nor a prompt is a request that Claude Code makes when it starts.
    const isOwnWork = files.read(each).at(-1)?.sessionId === runId && isPrompt(items[0])
    const task = call?.input.find(({ name }) => name === 'description')?.value ?? textOf(described.description)
    return call || isOwnWork ? { label: task || 'Subagent', call, items } : []
  })
  const inline = isSubagent
    ? []
    : inlineSubagentsOf(lines).map((items) => ({ label: 'Subagent', call: undefined, items }))
  const titled = (field: string): string => textOf(lines.findLast((line) => line[field])?.[field])
  return {
    name: titled('customTitle') || titled('aiTitle'),
    items: withSubagents(main.items, [...shown, ...inline]),
    runId,
    parts: [lines, ...related.map((each) => files.read(each))],
    firstLineOf: () => ({}),
  }
}

const isPrompt = (item: Item | undefined): boolean => item?.kind === 'user' && item.text !== 'Warmup'

/** The files of subagents and side calls. A fork leaves those that it inherited with the Session that it came from. */
function relatedPaths(path: string, lines: Fields[]): string[] {
  const ids = new Set(lines.flatMap(({ sessionId, requestSessionId }) => [sessionId, requestSessionId]))
  const folders = [...ids].map(textOf).filter((id) => /^[\w-]+$/.test(id))
  const nested = folders.flatMap((id) => pathsIn(join(dirname(path), id, 'subagents'), { recursive: true }))
  // Older releases put them beside the Session's own file.
  const beside = pathsIn(dirname(path)).filter(
    (each) => /^agent-.*\.jsonl$/.test(basename(each)) && folders.includes(textOf(readFirstLine(each).sessionId)),
  )
  return [...nested.filter(claudeUsage.isTranscript), ...beside]
}

function readDescription(path: string): Fields {
  try {
    return parseLine(readFileSync(path.replace(/\.jsonl$/, '.meta.json'))) ?? {}
  } catch {
    return {}
  }
}

function inlineSubagentsOf(lines: Fields[]): Item[][] {
  const chainOf = new Map<unknown, Fields[]>()
  for (const line of lines.filter(({ isSidechain }) => isSidechain)) {
    const chain = chainOf.get(line.parentUuid) ?? []
    chain.push(line)
    chainOf.set(line.uuid, chain)
  }
  return [...new Set(chainOf.values())].map((chain) => new ClaudeItems(chain).items)
}
