import { homedir } from 'node:os'
import { knownSecrets } from '../../client/redaction/known.ts'
import { readTranscript } from '../../client/session/read.ts'
import { type ContentOptions, type Redaction, redactSession } from '../../client/session/redact.ts'
import { shortLine } from '../../client/session/short-line.ts'
import type { Item, Session } from '../../protocol/session/model.ts'
import { oneLine, printNote, table } from '../terminal.ts'

// A lock file or a build log can hold thousands of random-looking strings.
const maxLeftListed = 50

export async function openRedaction(path: string, options: ContentOptions): Promise<Redaction> {
  const raw = await readTranscript(path, process.env)
  const secrets = await knownSecrets(process.env, [raw.header.project, process.cwd()])
  return redactSession(raw, { home: homedir(), secrets }, options)
}

/** Prints what the Session now holds and lacks, and returns it. No secret's value is printed. */
export function showPreview(redaction: Redaction, options: ContentOptions): Session {
  const session = redaction.apply()
  const notFound = (['redact', 'keep'] as const).flatMap((option) =>
    (options[option] ?? []).flatMap((text, index) =>
      redaction.unused.has(text) ? [['Not found:', `the text of --${option} number ${index + 1}`]] : [],
    ),
  )
  printNote(table([...summaryOf(session), ...notFound]))

  const items = new Map(session.items.map((item) => [item.id, item]))
  const rows = redaction.findings.map(({ finding, kind, itemId, count }, index) => ({
    isRemoved: finding.isRemoved,
    // A finding that now lies inside a longer one is listed no more.
    isListed: count > 0 || !finding.isRemoved,
    cells: [
      `  ${index + 1}`,
      shortLine(kind, 50),
      oneLine(finding.masked),
      placeOf(items.get(itemId ?? '')) + (count > 1 ? `, and ${count - 1} more` : ''),
    ],
  }))
  const cellsOf = (isRemoved: boolean): string[][] =>
    rows.filter((row) => row.isListed && row.isRemoved === isRemoved).map(({ cells }) => cells)
  const [removed, left] = [cellsOf(true), cellsOf(false)]
  if (removed.length) printNote(`\nRemoved (keep one with --keep TEXT):\n${table(removed)}`)
  if (left.length) printNote(`\nLeft in (remove one with --redact TEXT):\n${table(left.slice(0, maxLeftListed))}`)
  if (left.length > maxLeftListed) printNote(`  and ${left.length - maxLeftListed} more`)
  return session
}

function placeOf(item: Item | undefined): string {
  if (!item) return 'the header'
  const what = item.kind === 'tool' ? `${item.name} ${item.subject}` : `${item.speaker}'s message`
  return `${item.id} ${shortLine(what, 40)}`
}

function summaryOf({ header: { name, segments, artifacts, redacted, leftOut }, items }: Session): string[][] {
  const number = (...kinds: Item['kind'][]): number => items.filter(({ kind }) => kinds.includes(kind)).length
  const images = items.flatMap((item) => ('images' in item && item.images) || []).filter(Boolean)
  const shown = counts({
    segment: segments.length,
    message: number('user', 'assistant'),
    'tool call': number('tool'),
    'thinking block': number('thinking'),
    'subagent step': items.filter(({ subagent }) => subagent).length,
    'system prompt': number('system'),
    'unscanned image': images.length,
    'artifact name': artifacts.length,
  })
  const abandoned = counts({ item: items.filter((item) => item.abandoned).length })
  const omitted = [
    leftOut.images && `${counts({ image: leftOut.images })} (--include-images)`,
    leftOut.systemPrompts && `${counts({ 'system prompt': leftOut.systemPrompts })} (--include-system-prompts)`,
    'signatures and internal state',
  ]
  return [
    ['Session:', name],
    ['Included:', `${shown || 'nothing'}${abandoned && `; ${abandoned} on abandoned branches`}`],
    ['Redacted:', counts({ secret: redacted.secrets, 'home path': redacted.homePaths }) || 'nothing'],
    ['Left out:', omitted.filter(Boolean).join(', ')],
  ]
}

function counts(numbers: Record<string, number>): string {
  return Object.entries(numbers)
    .flatMap(([noun, number]) => (number ? `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}` : []))
    .join(', ')
}
