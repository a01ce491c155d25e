// Turns a raw Session into the one that is shared. Every text passes through `mapTexts`, and none is cut before that.
import { hash } from 'node:crypto'
import * as v from 'valibot'
import { isFields } from '../../agents/fields.ts'
import type { RawSession } from '../../agents/session-format.ts'
import { Failure } from '../../protocol/errors.ts'
import { Header, Image, type Item, type Session, type ToolItem } from '../../protocol/session/model.ts'
import { homePattern } from '../redaction/home-paths.ts'
import { gradeTakenBy } from '../redaction/names.ts'
import { withoutTerminalCodes } from '../redaction/printing.ts'
import { type Choices, type Finding, type Occurrence, Redactor, withMarks } from '../redaction/redactor.ts'
import type { TextOrigin } from '../redaction/scan.ts'
import { shortLine } from './short-line.ts'

export interface ContentOptions extends Choices {
  includeImages?: boolean
  includeSystemPrompts?: boolean
}

/** What the laptop knows: its user's home folder, and the result of `knownSecrets`. */
export interface LaptopFacts {
  home: string
  secrets?: Map<string, string>
}

export interface PlacedFinding {
  finding: Finding
  /** The finding's kind, redacted too, since a name can hold a secret. */
  kind: string
  /** The first item that has it. Without one, it is in the header. */
  itemId?: string
  count: number
}

export interface Redaction {
  /** Each finding that occurs in the Session, in order. The list only grows, so that a position keeps its meaning. */
  readonly findings: PlacedFinding[]
  /** The texts to remove or keep that are nowhere in the Session. */
  readonly unused: Set<string>
  /** The Session without the findings that are now marked as removed. */
  apply(): Session
}

export function redactSession(raw: RawSession, laptop: LaptopFacts, options: ContentOptions = {}): Redaction {
  if ([options.redact, options.keep].flat().some((text) => text?.trim() === ''))
    throw new Failure('bad_option', '--redact and --keep take a text, and got an empty one.')
  const redactor = new Redactor(laptop.secrets, options)
  const leftOut = { images: 0, systemPrompts: 0 }
  const items = raw.items.filter(({ kind }) => kind !== 'system' || options.includeSystemPrompts)
  leftOut.systemPrompts = raw.items.length - items.length
  const keptImage = (image: unknown): Image | null => {
    const parsed = options.includeImages ? v.safeParse(Image, image) : undefined
    if (!parsed?.success) leftOut.images += 1
    return parsed?.success ? parsed.output : null
  }
  const withoutImages = (text: string): string =>
    text.replace(/data:image\/[\w+.-]{1,20};base64,[A-Za-z\d+/=]+/g, () => {
      leftOut.images += 1
      return '[image]'
    })

  const [found, scanned]: [Occurrence[][], Set<string>] = [[], new Set()]
  const withImages = items.map((item) => ('images' in item ? { ...item, images: item.images?.map(keptImage) } : item))
  const shown = mapTexts({ header: raw.header, items: withImages }, (printed, origin) => {
    const text = withoutTerminalCodes(options.includeImages ? printed : withoutImages(printed))
    found.push(redactor.scan(text, origin))
    scanned.add(keyOf(printed))
    return text
  })
  for (const text of textsIn(raw.source)) {
    if (scanned.size < scanned.add(keyOf(text)).size) redactor.scan(withoutTerminalCodes(text))
  }

  const homes = homePattern(laptop.home, raw.header.project)
  const placed = new Map<Finding, PlacedFinding>()
  const findings: PlacedFinding[] = []
  const apply = (): Session => {
    const locate = redactor.locator()
    const [counts, redacted] = [new Map<Finding, number>(), { secrets: 0, homePaths: 0 }]
    let position = 0
    const { header, items } = mapTexts(shown, (text, _, itemId) => {
      const occurrences = locate(text, found[position++] ?? [])
      for (const { finding } of occurrences) {
        if (!placed.has(finding))
          placed.set(finding, { finding, kind: withMarks(finding.kind, locate(finding.kind, [])), itemId, count: 0 })
        counts.set(finding, (counts.get(finding) ?? 0) + 1)
        if (finding.isRemoved) redacted.secrets += 1
      }
      return withMarks(text, occurrences).replace(homes, () => {
        redacted.homePaths += 1
        return '~'
      })
    })
    for (const [index, each] of [...placed.values()].entries())
      findings[index] = { ...each, count: counts.get(each.finding) ?? 0 }
    const name = shortLine(header.name) || 'Untitled Session'
    return { header: { ...header, name, redacted, leftOut }, items: items.map(withSubject) }
  }
  return { findings, unused: redactor.unused, apply }
}

/** A prompt on one line, without the secrets that it shows by itself. */
export function redactedTitle(prompt: string): string {
  const nothing = v.parse(Header, {})
  return redactSession({ header: { ...nothing, name: prompt }, items: [], source: null }, { home: '' }).apply().header
    .name
}

// V8 hashes a string of over 16,383 characters by its length alone.
const keyOf = (text: string): string => (text.length < 16_000 ? text : hash('sha1', text))

type Texts = Pick<RawSession, 'header' | 'items'>

// These hold no text of the user's. Any field that is added to the model is redacted unless it is listed here.
const fixedFields = new Set(['id', 'time', 'createdAt', 'updatedAt', 'images', 'subject'])
// The arguments in which a file's name is only searched for or talked about.
const namesNoFile = /pattern|query|content|text|string|description|prompt|message|edits/i

/** Copies a Session with each of its texts changed, always in the same order. */
function mapTexts(
  { header, items }: Texts,
  change: (text: string, origin?: TextOrigin, itemId?: string) => string,
): Texts {
  const mapFields = <T>(value: T, itemId?: string): T => {
    if (typeof value === 'string') return change(value, undefined, itemId) as T
    if (Array.isArray(value)) return value.map((each) => mapFields(each, itemId)) as T
    if (!isFields(value)) return value
    const entries = Object.entries(value).map(([name, each]) => [
      name,
      fixedFields.has(name) ? each : mapFields(each, itemId),
    ])
    return Object.fromEntries(entries)
  }
  const mapItem = (item: Item): Item => {
    if (item.kind !== 'tool') {
      const { kind, ...fields } = item
      return { kind, ...mapFields(fields, item.id) } as Item
    }
    const { kind, input, output, diff, ...fields } = item
    const operands = input.filter(({ name }) => !namesNoFile.test(name)).map(({ value }) => value.slice(0, 2000))
    const request = operands.filter((value) => !/^\d*$/.test(value)).join('\n')
    return {
      kind,
      ...mapFields(fields, item.id),
      // What a call writes to a secret file is as secret as what it reads from one.
      input: input.map(({ name, value }) => ({
        name: change(name, undefined, item.id),
        value: change(value, { name, request: /content|text|string|edits/i.test(name) ? request : undefined }, item.id),
      })),
      output: output && change(output, { request }, item.id),
      diff: diff && change(diff, { request }, item.id),
    }
  }
  return { header: mapFields(header), items: items.map(mapItem) }
}

/** Every string and key of a JSON value, and the JSON of each part of it that may pair a secret with its name. */
function* textsIn(source: unknown): Generator<string> {
  const isShort = (value: unknown): boolean =>
    typeof value === 'number' || (typeof value === 'string' && value.length < 1000)
  // A file can nest to any depth, so this keeps a stack of its own.
  const stack: [name: string, value: unknown][] = [['', source]]
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [name, value] = next
    // A long run of Base64 is an image or a signature.
    if (typeof value === 'string' && (isShort(value) || /[^\w+/=-]/.test(value))) yield value
    if (typeof value !== 'object' || value === null) continue
    const entries = Object.entries(value)
    const short = entries.filter(([, each]) => isShort(each))
    if (Array.isArray(value)) {
      const words = short.map(([, each]) => each)
      if (words.length) yield* [`${name}: ${JSON.stringify(words)}`, words.join(' ')]
    } else {
      yield* Object.keys(value)
      const isTelling = ([key, each]: [string, unknown]): boolean =>
        /value$/i.test(key) ||
        (typeof each === 'string' ? gradeTakenBy(key) !== undefined : gradeTakenBy(key) === 'plain')
      if (gradeTakenBy(name) || short.some(isTelling)) yield JSON.stringify({ [name]: Object.fromEntries(short) })
    }
    for (const [key, each] of entries) stack.push([Array.isArray(value) ? name : key, each])
  }
}

const subjectNames = ['command', 'path', 'file_path', 'pattern', 'query', 'url']

function withSubject(item: Item): Item {
  if (item.kind !== 'tool') return item
  const named = (wanted: string): ToolItem['input'] => item.input.filter(({ name }) => name === wanted)
  const [subject] = [...subjectNames.flatMap(named), ...item.input]
  return { ...item, name: shortLine(item.name), subject: shortLine(subject?.value ?? '') }
}
