// Removes secrets from a set of texts. All are scanned first, so that a secret found in one goes from the others too.
import { unescape as percentDecode } from 'node:querystring'
import { Failure } from '../../protocol/errors.ts'
import { mark } from '../../protocol/session/mark.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { Matcher } from './matcher.ts'
import type { TextRange } from './printing.ts'
import { scan, type TextOrigin } from './scan.ts'
import { isDistinctive, isGenerated } from './values.ts'

/** A secret, or a random-looking string that may be one. */
export interface Finding {
  kind: string
  /** What may be printed of the value. */
  masked: string
  /** Change this to keep a secret, or to remove a string that was left. */
  isRemoved: boolean
}

export interface Occurrence extends TextRange {
  finding: Finding
}

/** The texts that the user asked to remove, in any letter case, and to keep. */
export interface Choices {
  redact?: string[]
  keep?: string[]
}

// The matcher takes 14 bytes for each character.
const maxSecretsLength = 32 * 1024 * 1024
const unmarked = 'random-looking'

export class Redactor {
  /** The texts of `Choices` that have not turned up. */
  readonly unused: Set<string>
  readonly #findings = new Map<string, Finding>()
  /** The spellings to look for in every text. */
  readonly #spellings = new Map<Finding, string[]>()
  readonly #given: [text: string, pattern: RegExp, finding: Finding][]
  readonly #kept: string[]

  /** `known` maps the secrets that the laptop holds to their kinds. Nothing of their values is ever shown. */
  constructor(known = new Map<string, string>(), { redact = [], keep = [] }: Choices = {}) {
    for (const [value, kind] of known)
      this.#spellings.set(Object.assign(this.#add(value, kind), { masked: '••••' }), spellingsOf(value))
    this.#given = redact.map((text) => [
      text,
      new RegExp(spellingsOf(text).map(escapeRegExp).join('|'), 'giu'),
      { kind: '--redact', masked: maskOf(text), isRemoved: true },
    ])
    this.#kept = keep
    this.unused = new Set([...redact, ...keep])
  }

  /** Learns a text's secrets, and returns where the rules found them in it. */
  scan(text: string, origin?: TextOrigin): Occurrence[] {
    return scan(text, origin).map(({ kind, value, start, end }) => {
      const finding = this.#add(value, kind)
      // A secret file also holds settings such as host names, and only its generated values go everywhere.
      const goesEverywhere =
        kind === 'secret file' && /^[a-z\d.:-]*[.:-][a-z\d]{1,8}$/.test(value) ? false : isDistinctive(value)
      if (!this.#spellings.has(finding) && (goesEverywhere || partsOf(value).length)) {
        const whole = goesEverywhere ? [text.slice(start, end), ...spellingsOf(value)] : []
        this.#spellings.set(finding, [...whole, ...partsOf(value)])
      }
      return { start, end, finding }
    })
  }

  /** Call this after the last scan, and again after a finding is changed. `found` is what `scan` gave for the text. */
  locator(): (text: string, found: Occurrence[]) => Occurrence[] {
    const owners = new Map<string, Finding>()
    let length = 0
    for (const [finding, spellings] of this.#spellings) {
      for (const spelling of finding.isRemoved ? spellings : []) {
        if (owners.has(spelling)) continue
        owners.set(spelling, finding)
        length += spelling.length
      }
    }
    if (length > maxSecretsLength) {
      throw new Failure(
        'too_large',
        `This text holds over ${formatBytes(maxSecretsLength)} of different secrets, which is too much to redact.`,
      )
    }
    const matcher = new Matcher([...owners.keys()])
    return (text, found) => {
      const all = [...found]
      for (const range of matcher.find(text)) {
        const finding = owners.get(text.slice(range.start, range.end))
        if (finding) all.push({ ...range, finding })
      }
      const occurrences = this.#withoutKept(text, all)
      for (const [given, pattern, finding] of this.#given) {
        for (const { 0: match, index } of text.matchAll(pattern)) {
          occurrences.push({ start: index, end: index + match.length, finding })
          this.unused.delete(given)
        }
      }
      return merged(occurrences)
    }
  }

  /** A secret stays only if all of it lies inside a text to keep. */
  #withoutKept(text: string, occurrences: Occurrence[]): Occurrence[] {
    return occurrences.filter(({ start, end }) => {
      const kept = this.#kept.find((each) =>
        text.slice(Math.max(0, end - each.length), start + each.length).includes(each),
      )
      if (kept) this.unused.delete(kept)
      return !kept
    })
  }

  #add(value: string, kind: string | undefined): Finding {
    const finding = this.#findings.get(value) ?? { kind: unmarked, masked: value.slice(0, 60), isRemoved: false }
    if (kind && !finding.isRemoved) Object.assign(finding, { kind, masked: maskOf(value), isRemoved: true })
    this.#findings.set(value, finding)
    return finding
  }
}

/** Joins the removals that overlap, and drops each string that was left but overlaps a removal. */
function merged(occurrences: Occurrence[]): Occurrence[] {
  const result: Occurrence[] = []
  for (const next of occurrences.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const givesWay = (last?: Occurrence): boolean => !!last && !last.finding.isRemoved && next.start < last.end
    while (next.finding.isRemoved && givesWay(result.at(-1))) result.pop()
    const last = result.at(-1)
    if (!last || next.start >= last.end) result.push({ ...next })
    else if (next.finding.isRemoved) last.end = Math.max(last.end, next.end)
  }
  return result
}

/** Puts the mark in place of each occurrence that is to be removed. */
export function withMarks(text: string, occurrences: Occurrence[]): string {
  let [result, done] = ['', 0]
  for (const { start, end } of occurrences.filter(({ finding }) => finding.isRemoved)) {
    result += text.slice(done, start) + mark
    done = end
  }
  return result + text.slice(done)
}

function maskOf(value: string): string {
  return `${value.slice(0, value.length < 12 ? 0 : value.length < 24 ? 2 : 4)}•••• (${value.length})`
}

/** The parts of a value that are secrets by themselves: a key's lines, a cookie, or the password inside Base64. */
function partsOf(value: string): string[] {
  const parts = value
    .split(/[\s;"']+|&&|=(?=\w)|\.(?=[\w-]{16})/)
    .filter((part) => part.length >= 10 && isGenerated(part))
  const decoded = /^[A-Za-z\d+/]{8,400}={0,2}$/.test(value)
    ? Buffer.from(value, 'base64').toString('latin1').trim()
    : ''
  const inner = /^[!-~]{8,}$/.test(decoded) ? [decoded.replace(/^[\w.@-]*:(?!\/)/, '')] : []
  return [...parts, ...inner.filter(isDistinctive)]
}

/** A value as it is, and as a URL, a JSON string or Base64 would spell it. */
function spellingsOf(value: string): string[] {
  if (value.length > 256) return [value]
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1)
  const spellings = [
    value,
    inJson(value),
    inJson(inJson(value)),
    encodeURIComponent(Buffer.from(value).toString()),
    new URLSearchParams({ v: value }).toString().slice(2),
    percentDecode(value),
    value.replaceAll('\\', ''),
  ]
  // The last characters of Base64 depend on what follows the value.
  const base64 = Buffer.from(value).toString('base64')
  if (value.length >= 8) spellings.push(base64.slice(0, Math.floor((value.length * 4) / 3)))
  return [...new Set(spellings)].filter((spelling) => spelling === value || spelling.length >= 6)
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
}
