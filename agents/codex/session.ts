import { dirname, join, resolve } from 'node:path'
import { entryOf } from '../../protocol/maps.ts'
import { amountOf, type Fields, fieldsOf, textOf } from '../fields.ts'
import { type SubagentWork, withSubagents } from '../subagents.ts'
import { sessionIdOf } from '../transcripts/files.ts'
import { readFirstLine } from '../transcripts/read.ts'
import { sessionFormatOf } from '../transcripts/session.ts'
import { pathsIn } from '../transcripts/session-files.ts'
import type { Gathered, OpenTranscript } from '../transcripts/session-reader.ts'
import { CodexItems } from './session-items.ts'
import { codexUsage, rolloutFolders } from './usage.ts'
import { isOfSubagent, parentOf, threadOf } from './usage-thread.ts'

export const codexSessions = sessionFormatOf({
  title: 'Codex',
  usage: codexUsage,
  openingOf({ type, payload }) {
    const meta = fieldsOf(payload)
    return type === 'session_meta' ? { directory: textOf(meta.cwd), isSubagent: isOfSubagent(meta) } : undefined
  },
  itemsOf: (lines) => new CodexItems(lines).items,
  gather,
})

const metaOf = (lines: Fields[]): Fields => fieldsOf(lines.find(({ type }) => type === 'session_meta')?.payload)

function gather({ path, lines, files, folders }: OpenTranscript): Gathered {
  const rollouts = findRollouts(path, folders)
  const firstLineOf = (id: string): Fields => readFirstLine(rollouts.get(id) ?? '')
  const linesOf = (id: unknown): Fields[] => {
    const file = rollouts.get(textOf(id))
    return file ? files.read(file) : []
  }
  const meta = metaOf(lines)

  // A paginated fork copies nothing, and names the part of its parent that it continues.
  const parts = [lines]
  let isWhole = true
  const threads = new Set([meta.id])
  for (let base = fieldsOf(meta.history_base); base.thread_id && !threads.has(base.thread_id); ) {
    const [earlier, end] = [linesOf(base.thread_id), amountOf(base.end_ordinal_exclusive) ?? 0]
    threads.add(base.thread_id)
    parts.unshift(earlier.filter(({ ordinal }, index) => (amountOf(ordinal) ?? index) < end))
    isWhole = earlier.length > 0
    base = fieldsOf(metaOf(earlier).history_base)
  }
  const history = parts.flat()
  const main = new CodexItems(withoutContext(history, linesOf(parentOf(meta))))
  if (!isWhole) {
    const text = 'This Session continues another, whose transcript was not found.'
    main.items.unshift({ id: '0-0-0', segment: 0, speaker: 'Codex', kind: 'status', text })
  }

  const children = new Map<unknown, string[]>()
  for (const id of rollouts.keys()) entryOf(children, parentOf(fieldsOf(firstLineOf(id).payload)), () => []).push(id)
  const subagents: SubagentWork[] = []
  const addSubagents = (threadId: unknown, { calls }: CodexItems, parentLines: Fields[]): void => {
    // A call can also have started a thread before a fork, and then another thread is its parent.
    for (const id of [...calls.keys(), ...(children.get(threadId ?? '') ?? [])]) {
      const file = rollouts.get(textOf(id))
      if (!file || threads.has(id)) continue
      threads.add(id)
      const own = files.read(file)
      parts.push(own)
      const { agent_path, agent_nickname } = metaOf(own)
      // Codex also starts threads by itself, such as to check a command, and their prompts are the vendor's.
      if (!calls.has(id) && !fieldsOf(fieldsOf(metaOf(own).source).subagent).thread_spawn) continue
      const work = new CodexItems(withoutContext(own, parentLines))
      const label = [agent_nickname, agent_path].map(textOf).filter(Boolean).join(' ') || 'Subagent'
      subagents.push({ label, call: calls.get(id), items: work.items })
      addSubagents(id, work, own)
    }
  }
  addSubagents(meta.id, main, history)

  return {
    items: withSubagents(main.items, subagents),
    runId: threadOf(meta, '', { firstLineOf }).runId,
    parts,
    original: threads.has(meta.forked_from_id) ? undefined : linesOf(meta.forked_from_id),
    firstLineOf,
  }
}

/** Blanks the turns that a subagent's file repeats from its parent's. */
function withoutContext(lines: Fields[], parentLines: Fields[]): Fields[] {
  const turnOf = ({ payload }: Fields): unknown =>
    fieldsOf(payload).type === 'task_started' && fieldsOf(payload).turn_id
  const parentTurns = new Set(parentLines.map(turnOf))
  const start = amountOf(metaOf(lines).subagent_history_start_ordinal) ?? 0
  let isCopy = false
  return lines.map((line) => {
    if (turnOf(line)) isCopy = parentTurns.has(turnOf(line))
    return isCopy || (amountOf(line.ordinal) ?? start) < start ? {} : line
  })
}

/** The rollouts beside this one, in the home that it lies in, and in the laptop's own, by the id of their thread. */
function findRollouts(path: string, folders: string[]): Map<string, string> {
  const folder = dirname(resolve(path))
  const home = /^(.*)[\\/](?:sessions[\\/]\d{4}[\\/]\d\d[\\/]\d\d|archived_sessions)$/.exec(folder)?.[1]
  const roots = new Set([...folders, ...(home ? rolloutFolders.map((name) => join(home, name)) : [])])
  const paths = [...[...roots].flatMap((root) => pathsIn(root, { recursive: true })), ...pathsIn(folder)]
  return new Map(paths.filter(codexUsage.isTranscript).map((each) => [sessionIdOf(each), each]))
}
