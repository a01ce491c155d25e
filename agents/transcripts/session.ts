// What the Sessions of all agents with transcripts have in common. An agent says only what its lines show.
import { counted } from '../../protocol/counted.ts'
import type { Header, Item, Total } from '../../protocol/session/model.ts'
import { mergeCopies, type tokenCounts } from '../../protocol/usage/transcript-rows.ts'
import type { Fields } from '../fields.ts'
import { parseLine } from '../json-lines.ts'
import type { RawSession, SessionFormat } from '../session-format.ts'
import type { Found, TranscriptFormat } from './format.ts'
import { RowMaker } from './row-maker.ts'
import { SessionFiles } from './session-files.ts'
import type { Gathered, Opening, TranscriptReader } from './session-reader.ts'

// Some agents start a file with lines of bookkeeping.
const maxOpeningLines = 200

/** The first lines of a text. They are parsed only as they are asked for. */
export function* firstLinesOf(text: string): Generator<Fields> {
  let count = 0
  for (const [line] of text.matchAll(/\S[^\r\n]*/g)) {
    if (count++ === maxOpeningLines) return
    yield parseLine(line) ?? {}
  }
}

export function findOpening(reader: TranscriptReader, lines: Iterable<Fields>): Opening | undefined {
  for (const line of lines) {
    const opening = reader.openingOf(line)
    if (opening) return opening
  }
  return undefined
}

export function sessionFormatOf(reader: TranscriptReader): SessionFormat {
  return {
    reader,
    recognises: (text) => text.startsWith('{') && findOpening(reader, firstLinesOf(text)) !== undefined,
    read(text, path, env) {
      const files = new SessionFiles(path)
      const lines = files.parse(path, text)
      const gathered = reader.gather({ path, lines, files, folders: env ? reader.usage.findFolders(env) : [] })
      const { items } = gathered
      const times = items.flatMap(({ time }) => time ?? []).sort()
      const { own, inherited } = requestsOf(reader.usage, gathered)
      if (files.damagedLines > 0) {
        const text = `Left out: ${counted(files.damagedLines, 'damaged line')} of the transcript.`
        items.push({ id: '0-999999999', segment: 0, speaker: reader.title, kind: 'status', text, failed: true })
      }
      const header: RawSession['header'] = {
        name: gathered.name || firstPromptOf(items),
        project: findOpening(reader, lines)?.directory ?? '',
        createdAt: times[0],
        updatedAt: times.at(-1),
        segments: [{ label: reader.title }],
        artifacts: [],
        plans: [],
        totals: { ...totalsOf(own), inheritedRequests: inherited || undefined },
      }
      return { header, items, requests: own, source: [...files.lines.values()] }
    },
  }
}

/** The first line of the first prompt that is no slash command. */
export function firstPromptOf(items: Item[]): string {
  const prompts = items.flatMap((item) => (item.kind === 'user' ? (/\S.*/.exec(item.text)?.[0] ?? []) : []))
  return prompts.find((prompt) => !prompt.startsWith('/')) ?? prompts[0] ?? ''
}

/** Counts by the collector's own rules. What a fork inherited belongs to the run that first sent it, as in the report. */
function requestsOf(
  usage: TranscriptFormat,
  { parts, original = [], runId, firstLineOf }: Gathered,
): { own: Found[]; inherited: number } {
  const requests = new Map<string, Found & { isOwn: boolean }>()
  const shown = new Set<string>()
  for (const lines of [original, ...parts]) {
    const [state, isOwn] = [usage.initialState(), lines !== original]
    const emit = (row: Found): void => {
      if (row.event !== 'model_usage') return
      const [known, copy] = [requests.get(row.identity), { ...row, isOwn }]
      requests.set(row.identity, known ? mergeCopies(known, copy) : copy)
      if (isOwn) shown.add(row.identity)
    }
    const rows = new RowMaker({ calls: [] }, { emit, firstLineOf })
    for (const line of lines) usage.read(line, state, rows)
  }
  const own = [...requests.values()].filter((request) => request.isOwn && request.runId === runId)
  return { own, inherited: shown.size - own.length }
}

function totalsOf(requests: Found[]): Header['totals'] {
  const total = (count: (typeof tokenCounts)[number]): Total => ({
    sum: requests.length ? requests.reduce((sum, request) => sum + (request[count] ?? 0), 0) : null,
    missing: 0,
  })
  return {
    requests: requests.length,
    input: total('inputTokens'),
    output: total('outputTokens'),
    cacheRead: total('cacheReadTokens'),
    cacheWrite: total('cacheWriteTokens'),
    cost: { sum: null, missing: requests.length },
  }
}
