import { parse, stringify } from 'yaml'
import { Failure } from '../errors.ts'
import { normalized } from '../normalized.ts'
import { packBundle, unpackBundle } from './bundle.ts'
import { isWldRecord, type PlanPayload } from './payload.ts'

/** A Markdown file, with LF line ends and no BOM. `preface + body` is the whole of it. */
export interface PlanFile {
  metadata: Record<string, unknown>
  preface: string
  body: string
}

// The YAML parser's duplicate-key check is quadratic, and real front matter is a few lines.
const maxFrontMatterLength = 64 * 1024

export function decodePlanFile(bytes: Uint8Array, name: string): PlanFile {
  return parsePlanFile(decodeText(bytes, name), name)
}

/** The text of a file, with LF line ends and no BOM. */
export function decodeText(bytes: Uint8Array, name: string): string {
  let text: string
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new Failure('not_text', `${name} is binary, or text in another encoding. Share Markdown saved as UTF-8.`)
  }
  return checkedText(text, name)
}

function checkedText(source: string, name: string): string {
  if (!source.includes('\0')) return normalized(source)
  throw new Failure('not_text', `${name} is binary, or UTF-16 text. Share Markdown saved as UTF-8.`)
}

export function parsePlanFile(source: string, name: string): PlanFile {
  const text = checkedText(source, name)
  const { metadata, end } = readFrontMatter(text) ?? { metadata: {}, end: 0 }
  const firstCharacter = text.slice(end).search(/\S/)
  if (firstCharacter < 0) {
    throw new Failure('empty_plan', `${name} is empty${end ? ' below its front matter' : ''}: nothing to review.`)
  }
  const bodyStart = text.lastIndexOf('\n', end + firstCharacter) + 1
  return { metadata, preface: text.slice(0, bodyStart), body: text.slice(bodyStart) }
}

/** Front matter is a YAML mapping between two fences. Anything else at the top of a file is part of its text. */
function readFrontMatter(text: string): { metadata: Record<string, unknown>; end: number } | undefined {
  const opening = /^(?:[ \t]*\n)*---[ \t]*\n/.exec(text.slice(0, maxFrontMatterLength))?.[0]
  const closing = opening && /^(?:---|\.\.\.)[ \t]*$/m.exec(text.slice(opening.length))
  if (!opening || !closing || closing.index > maxFrontMatterLength) return undefined
  const yaml = text.slice(opening.length, opening.length + closing.index)
  const end = opening.length + yaml.length + closing[0].length
  try {
    // The metadata goes through JSON, as it does on its way to a reader.
    const value = yaml.trim() ? JSON.parse(JSON.stringify(parse(yaml, { prettyErrors: false, logLevel: 'error' }))) : {}
    return value && typeof value === 'object' && !Array.isArray(value) ? { metadata: value, end } : undefined
  } catch {
    return undefined
  }
}

/** The file that a revision came from. wld sends no `preface`, so its front matter is written from the metadata. */
export function toPlanFile(payload: PlanPayload): PlanFile {
  // Packing again puts the markers where a laptop would, wherever an edit through wld has left them.
  const bundle = unpackBundle(normalized(payload.body))
  const body = packBundle(bundle)
  // Each of several files has its own front matter, and no file holds what wld adds.
  if (bundle.files[0]?.path) return { metadata: payload.metadata, preface: '', body }
  if (payload.preface !== undefined && prefaceMatches(payload.preface, payload.metadata)) {
    return { metadata: payload.metadata, preface: payload.preface, body }
  }
  // wld's `collaboration…` keys describe the sender's checkout as it was one revision ago, so they are left out.
  const entries = Object.entries(payload.metadata).filter((entry) => !isWldRecord(entry))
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
