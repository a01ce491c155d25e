import { parse, stringify, YAMLParseError } from 'yaml'
import { Failure, messageOf } from '../errors.ts'
import { parseDocument } from '../review/document.ts'
import type { PlanPayload } from './payload.ts'

/** A Markdown file, with LF line ends and no BOM. `preface + body` is the whole of it. */
export interface PlanFile {
  metadata: Record<string, unknown>
  preface: string
  body: string
}

// The YAML parser's duplicate-key check is quadratic, and real front matter is a few lines.
const maxFrontMatterLength = 64 * 1024

export function decodePlanFile(bytes: Uint8Array, name: string): PlanFile {
  let text: string
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new Failure('not_text', `${name} is binary, or text in another encoding. Share Markdown saved as UTF-8.`)
  }
  return parsePlanFile(text, name)
}

export function parsePlanFile(source: string, name: string): PlanFile {
  if (source.includes('\0')) {
    throw new Failure('not_text', `${name} is binary, or UTF-16 text. Share Markdown saved as UTF-8.`)
  }
  const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n')
  const { metadata, end } = readFrontMatter(text, name)
  const firstCharacter = text.slice(end).search(/\S/)
  if (firstCharacter < 0) {
    throw new Failure('empty_plan', `${name} is empty${end ? ' below its front matter' : ''}: nothing to review.`)
  }
  const bodyStart = text.lastIndexOf('\n', end + firstCharacter) + 1
  return { metadata, preface: text.slice(0, bodyStart), body: text.slice(bodyStart) }
}

function readFrontMatter(text: string, name: string): { metadata: Record<string, unknown>; end: number } {
  const none = { metadata: {}, end: 0 }
  const opening = /^\s*?^---[ \t]*\n/my.exec(text)?.[0]
  if (!opening) return none
  const rest = text.slice(opening.length)
  const closing = /^(?:---|\.\.\.)[ \t]*$/m.exec(rest)
  const yaml = rest.slice(0, closing?.index)
  // A file may also open with a horizontal rule. Then what follows does not start with "key:".
  const opensWithKey = /^(?:#.*\n)*["']?[\w$.-]+["']? ?:(?!\/\/)/.test(yaml.trimStart())
  const broken = (cause: string): typeof none => {
    if (!opensWithKey) return none
    throw new Failure('broken_front_matter', `The front matter of ${name} is broken: ${cause}. Fix it or remove it.`)
  }
  if (!closing) return broken('it has no closing "---" line')
  if (yaml.length > maxFrontMatterLength) return broken('it is over 64 KiB')
  try {
    // Through JSON, as it will travel.
    const metadata: unknown = JSON.parse(JSON.stringify(parse(yaml, { prettyErrors: false, logLevel: 'error' })))
    const end = opening.length + closing.index + closing[0].length
    if (!yaml.trim()) return { metadata: {}, end }
    if (metadata && typeof metadata === 'object' && !Array.isArray(metadata)) return { metadata: { ...metadata }, end }
  } catch (error) {
    const line = error instanceof YAMLParseError && text.slice(0, opening.length + error.pos[0]).split('\n').length
    return broken(`${line ? `line ${line}: ` : ''}${messageOf(error).split('\n')[0]}`)
  }
  return broken('it is not a list of "key: value" lines')
}

export function toPayload(file: PlanFile, planId: string, fallbackTitle: string): PlanPayload {
  const heading = parseDocument(file.body.slice(0, 10_000)).headings[0]?.text
  const title = [file.metadata.summary, file.metadata.title, heading, fallbackTitle].find(
    (candidate): candidate is string => typeof candidate === 'string' && candidate.trim() !== '',
  )
  return { planId, title: title?.trim() ?? 'Untitled Plan', ...file }
}

/** The file that a revision came from, or the nearest to it where wld sent no `preface`. */
export function toPlanFile(payload: PlanPayload): PlanFile {
  const body = payload.body.replace(/\r\n?/g, '\n')
  if (payload.preface !== undefined && prefaceMatches(payload.preface, payload.metadata)) {
    return { metadata: payload.metadata, preface: payload.preface, body }
  }
  // wld's binding describes the sender's checkout, one revision ago.
  const entries = Object.entries(payload.metadata).filter(([key]) => !/^collaboration[A-Z]/.test(key))
  const metadata = Object.fromEntries(entries)
  return { metadata, preface: entries.length ? `---\n${stringify(metadata)}---\n\n` : '', body }
}

/** Reviewers see `metadata`, so a preface that says anything else is dropped. */
function prefaceMatches(preface: string, metadata: object): boolean {
  try {
    const file = parsePlanFile(`${preface}.`, 'the Plan')
    return file.body === '.' && JSON.stringify(file.metadata) === JSON.stringify(metadata)
  } catch {
    return false
  }
}
