import { homedir } from 'node:os'
import { Failure } from '../../protocol/errors.ts'
import { toSession } from '../../protocol/session/convert.ts'
import type { Item, Session } from '../../protocol/session/model.ts'
import { oneLine, table } from '../terminal.ts'
import { readExport } from './read-export.ts'
import { SecretRedactor } from './redaction/redactor.ts'

export interface ContentOptions {
  redact?: string[]
  includeImages?: boolean
  includeSystemPrompts?: boolean
}

const maxLabels = 12

/** The redacted Session, and a preview that names no secret's value. */
export async function prepare(path: string, options: ContentOptions): Promise<{ session: Session; preview: string }> {
  const given = options.redact ?? []
  if (given.some((text) => !text.trim()))
    throw new Failure('bad_option', '--redact takes a text, and got an empty one.')
  const document = await readExport(path)
  const redactor = new SecretRedactor(document, homedir(), given)
  const session = toSession(document, redactor, {
    images: options.includeImages,
    systemPrompts: options.includeSystemPrompts,
  })
  const unmatched = given.flatMap((text, index) => (redactor.unmatched.has(text) ? index + 1 : []))
  const labels = [...redactor.labels].slice(0, maxLabels).map((label) => oneLine(redactor.redact(label)).slice(0, 40))
  const more = redactor.labels.size - labels.length
  const rows = [
    ...describe(session),
    ['Found:', [...labels, ...(more ? [`${more} more`] : [])].join(', ') || 'no secrets'],
    ...describeRemoved(session),
    ...unmatched.map((number) => ['Not found:', `the text of --redact number ${number}`]),
  ]
  return { session, preview: table(rows) }
}

function describe({ header, items }: Session): string[][] {
  const number = (...kinds: Item['kind'][]): number => items.filter(({ kind }) => kinds.includes(kind)).length
  const images = items.flatMap((item) => ('images' in item && item.images) || []).filter(Boolean)
  const shown = counts({
    segment: header.segments.length,
    message: number('user', 'assistant'),
    'tool call': number('tool'),
    'thinking block': number('thinking'),
    'system prompt': number('system'),
    'unscanned image': images.length,
    'artifact name': header.artifacts.length,
  })
  const abandoned = counts({ item: items.filter((item) => item.abandoned).length })
  return [
    ['Session:', header.name],
    ['Included:', `${shown || 'nothing'}${abandoned && `; ${abandoned} on abandoned branches`}`],
  ]
}

function describeRemoved({ header: { redacted, leftOut } }: Session): string[][] {
  const omitted = [
    leftOut.images && `${counts({ image: leftOut.images })} (--include-images)`,
    leftOut.systemPrompts && `${counts({ 'system prompt': leftOut.systemPrompts })} (--include-system-prompts)`,
    'signatures and internal state',
  ]
  return [
    ['Redacted:', counts({ secret: redacted.secrets, 'home path': redacted.homePaths }) || 'nothing'],
    ['Left out:', omitted.filter(Boolean).join(', ')],
  ]
}

function counts(numbers: Record<string, number>): string {
  return Object.entries(numbers)
    .flatMap(([noun, number]) => (number ? `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}` : []))
    .join(', ')
}
