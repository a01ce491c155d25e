import { Failure } from '../../../protocol/errors.ts'
import type { Redactor } from '../../../protocol/session/content.ts'
import { type Fields, fieldsOf } from '../../../protocol/session/fields.ts'
import { formatBytes } from '../../../protocol/sizes.ts'
import type { Finding } from './finding.ts'
import { escapeRegExp, homeReplacer } from './home-paths.ts'
import { Matcher, type Needle, type Span } from './matcher.ts'
import { isSecretField, scan, withoutColours } from './scan.ts'
import { isOrdinary } from './values.ts'

export const mark = '[REDACTED]'

// The matcher takes 14 bytes for each character.
const maxSecretLength = 32 * 1024 * 1024
// Inside other words, such as a commit hash, a value this short turns up by chance.
const shortWord = /^(?:[A-Za-z\d]{3,5}|[A-Za-z]{6,7}|[\da-f]{6,7})$/
const escapeCode = String.raw`\\[nrt]|%[23][\dA-F]`
const shortWords = new RegExp(
  String.raw`${escapeCode}|(?:(?<![A-Za-z\d])|(?<=${escapeCode}))[A-Za-z\d]{3,7}(?![A-Za-z\d])`,
  'g',
)

/** Finds the secrets of a whole export first, and then removes each from any text, wherever it was found. */
export class SecretRedactor implements Redactor {
  readonly redacted = { secrets: 0, homePaths: 0 }
  /** What the secrets were found as. A label can itself hold a secret. */
  readonly labels = new Set<string>()
  /** The texts given by the user that have not turned up. */
  readonly unmatched: Set<string>
  readonly #words = new Set<string>()
  readonly #matcher: Matcher
  readonly #given: [text: string, pattern: RegExp][]
  readonly #withoutHomes: (text: string) => string

  constructor(document: Fields, home: string, given: string[] = []) {
    const needles = new Map<string, Needle>()
    let length = 0
    const add = (text: string, kept = 0): void => {
      // V8 hashes a long string by its length alone.
      const key = text.length < 16_000 ? `${kept} ${text}` : `${needles.size}`
      if (needles.has(key)) return
      needles.set(key, { text, kept })
      length += text.length
      if (length > maxSecretLength) throw tooManySecrets()
    }
    scan(document, ({ label, value, lead }: Finding) => {
      const before = needles.size
      if (lead && (isOrdinary(value) || shortWord.test(value))) add(lead + value, lead.length)
      for (const spelling of spellingsOf(value).filter((each) => !isOrdinary(each))) {
        if (shortWord.test(spelling)) this.#words.add(spelling)
        else add(spelling)
      }
      if (needles.size > before || this.#words.has(value)) this.labels.add(label)
    })
    this.#matcher = new Matcher([...needles.values()])
    this.#given = given.map((text) => [text, new RegExp(spellingsOf(text).map(escapeRegExp).join('|'), 'giu')])
    this.unmatched = new Set(given)
    const { cwd } = fieldsOf(document.session)
    this.#withoutHomes = homeReplacer(home, typeof cwd === 'string' ? cwd : '', () => {
      this.redacted.homePaths += 1
      return '~'
    })
  }

  redact(original: string, key?: string): string {
    const text = withoutColours(original)
    const spans: Span[] = key !== undefined && isSecretField(key, text) ? [[0, text.length]] : this.#find(text)
    let [result, done] = ['', 0]
    for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
      if (start > done || !result) {
        result += this.#withoutHomes(text.slice(done, start)) + mark
        this.redacted.secrets += 1
      }
      done = Math.max(done, end)
    }
    return result + this.#withoutHomes(text.slice(done))
  }

  #find(text: string): Span[] {
    const spans = this.#matcher.find(text)
    for (const { 0: word, index } of this.#words.size ? text.matchAll(shortWords) : []) {
      if (this.#words.has(word)) spans.push([index, index + word.length])
    }
    for (const [given, pattern] of this.#given) {
      for (const { 0: found, index } of text.matchAll(pattern)) {
        spans.push([index, index + found.length])
        this.unmatched.delete(given)
      }
    }
    return spans
  }
}

/** A value as it is, and as a URL or a JSON string would escape or unescape it. */
function spellingsOf(value: string): string[] {
  if (!/[^\w.-]/.test(value) || value.length > 1024) return [value]
  const conversions: ((text: string) => string)[] = [
    encodeURIComponent,
    decodeURIComponent,
    (text) => JSON.stringify(text).slice(1, -1),
    (text) => text.replace(/\\(["'\\/])/g, '$1'),
    (text) => text.trim(),
  ]
  const converted = conversions.flatMap((convert) => {
    try {
      return convert(value) || []
    } catch {
      // It has a stray "%" or half a character, so no URL spells it otherwise.
      return []
    }
  })
  return [...new Set([value, ...converted])]
}

function tooManySecrets(): Failure {
  return new Failure(
    'too_large',
    `This Session holds over ${formatBytes(maxSecretLength)} of different secrets, which is too much to redact.`,
  )
}
