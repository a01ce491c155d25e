// Runs the rules on one text.
import { literalAt, withoutPunctuation } from './assigned.ts'
import { gradeTakenBy, type SecretName, secretNames } from './names.ts'
import { plainText, type TextRange } from './printing.ts'
import { forms, markings } from './rules.ts'
import { rulesForOutputOf } from './sources.ts'
import { cellsUnder } from './tables.ts'
import { type Grade, gradeOf, grades, isGenerated, isHash } from './values.ts'

export interface Hit extends TextRange {
  /** The kind of secret or the name that marked it. A random-looking string that nothing marks has none. */
  kind?: string
  /** The value without its printing. */
  value: string
}

export interface TextOrigin {
  /** The name of the argument or field that the text is the value of. */
  name?: string
  /** The command or path that the text is the output of. */
  request?: string
}

export function scan(printed: string, { name, request }: TextOrigin = {}): Hit[] {
  const { text, locate } = plainText(printed)
  const hits: Hit[] = []
  const offer = (kind: string | undefined, { start, end }: TextRange, takes: Grade): boolean => {
    const value = text.slice(start, end)
    const isTaken = value !== '' && grades[gradeOf(value)] >= grades[takes]
    if (isTaken) hits.push({ kind, value, start, end })
    return isTaken
  }
  const offerOutput = (command: string, start: number, output: string): void => {
    for (const { kind, pattern, takes } of rulesForOutputOf(command, output)) {
      for (const range of valuesIn(output, pattern, start)) offer(kind, range, takes)
    }
  }

  for (const { kind, pattern, each, takes } of forms) {
    for (const range of valuesIn(text, pattern)) {
      const values = each ? valuesIn(text.slice(range.start, range.end), each, range.start) : [range]
      for (const value of values) offer(kind, value, takes)
    }
  }
  const names = secretNames(text)
  let taken = 0
  for (const found of names) {
    if (found.start < taken) continue
    for (const { pattern, takes } of markings) {
      pattern.lastIndex = found.end
      const range = pattern.test(text) && literalAt(text, pattern.lastIndex, found)
      if (!range || !offer(found.name.replace(/^-+/, ''), range, stricter(takes, found.takes))) continue
      if (range.start - found.end < 4) taken = range.end
      break
    }
  }
  const cells = [...cellsUnder(text, names)].filter((cell) => offer(cell.name, cell, cell.takes))

  const takes = name && gradeTakenBy(name)
  if (takes && !text.includes('\n')) offer(name, { start: 0, end: text.length }, takes)
  if (request) offerOutput(request, 0, text)
  for (const { 1: command = '', 2: output = '', index, 0: whole } of text.matchAll(typedCommand)) {
    offerOutput(command, index + whole.length - output.length, output)
  }

  const marked = hits.toSorted((a, b) => a.start - b.start)
  for (const hit of randomStrings(text, names, marked)) hits.push(hit)
  return withoutWholeRows(text, hits, cells).map((hit) => ({ ...hit, ...locate(hit) }))
}

/** A row of CSV can pass for one long value. Where its secret cell is known, the other cells stay. */
function withoutWholeRows(text: string, hits: Hit[], cells: TextRange[]): Hit[] {
  const starts = new Map(cells.map(({ start, end }) => [end, start]))
  return hits.filter(({ start, end }) => {
    const cellStart = starts.get(end) ?? start
    return cellStart <= start || !/^[a-z@.,;]+$/i.test(text.slice(start, cellStart))
  })
}

// A command after a shell's prompt, and the lines up to the next prompt.
const prompt = String.raw`[ \t]{0,8}(?:[\w@:~/.-]{1,100} ?)?[$%❯] |\w{1,40}@[\w:~/.-]{1,100}# `
const typedCommand = new RegExp(String.raw`^(?:${prompt})(.+)((?:\n(?!${prompt}|\`{3}).*){1,500})`, 'gm')

/** Where neither the name nor the way that it marks a value is sure, the value must look generated. */
function stricter(a: Grade, b: Grade): Grade {
  if (a === 'mixed' && b === 'mixed') return 'generated'
  return grades[a] > grades[b] ? a : b
}

function* valuesIn(text: string, pattern: RegExp, offset = 0): Generator<TextRange> {
  for (const match of text.matchAll(pattern)) {
    const [start = 0, end = 0] = match.indices?.groups?.value ?? []
    yield { start: offset + start, end: offset + end }
  }
}

// How many characters may lie between a secret's name and a random-looking string after it, or before it.
const reach = { after: 100, before: 40 }
const saysId =
  /(?:commit|sha\d*|hash|(?<!\bs)id|digest|etag|rev(?:ision)?|checksum|fingerprint|version|integrity|nonce|public\W?key|ssh-\w+)\W{0,4}$/i

/** The random-looking strings that no rule marked. Each that has a secret's name near it is given that name. */
function* randomStrings(text: string, allNames: SecretName[], marked: TextRange[]): Generator<Hit> {
  // Vague names such as `key` and `pass` stand beside too many ids to mark anything from a distance.
  const names = allNames.filter(({ name, takes }) =>
    takes === 'generated' ? /cookie/i.test(name) : !/(?:[Pp]ass|[Pp]in|[Ss]alt)$/.test(name),
  )
  let [nextName, nextMarked] = [0, 0]
  for (const { 0: word, index } of text.matchAll(/[^\s"'`]{10}[^\s"'`]*/g)) {
    if (word.length > 4096 || /^\W*[A-Z]?[a-z]{1,15}\W*$/.test(word)) continue
    const lead = /^(?:[\w.-]{0,60}(?:[a-z]{3}|[A-Z_]{4})[=:(]|\*\*|\((?=\w+\)))?/.exec(word)?.[0].length ?? 0
    const whole = withoutPunctuation(word.slice(lead))
    const parts = isRandom(whole) ? [{ 0: whole, index: lead }] : word.matchAll(/[\w+-]{16,}/g)
    for (const { 0: value, index: offset } of parts) {
      const [start, end] = [index + offset, index + offset + value.length]
      while ((marked[nextMarked]?.end ?? Infinity) <= start) nextMarked++
      if (
        !isRandom(value) ||
        ((marked[nextMarked]?.start ?? Infinity) <= start + 1 && (marked[nextMarked]?.end ?? 0) >= end - 2)
      )
        continue
      if (saysId.test(text.slice(Math.max(0, start - 20), start)) || /^sha\d+-|;base64,/.test(word)) continue
      while ((names[nextName]?.end ?? Infinity) <= start) nextName++
      const near = [names[nextName - 1], names[nextName]].find((name) => name && isNear(text, name, { start, end }))
      if (near || (value.length >= 16 && isGenerated(value) && /^[\w+/=-]+$|\d/.test(value)))
        yield { kind: near?.name.replace(/^-+/, ''), value, start, end }
    }
  }
}

const isRandom = (value: string): boolean => isGenerated(value) || (value.length >= 16 && isHash(value))

/** Hashes and ids stand beside all kinds of words, so for them the name must be in the same sentence. */
function isNear(text: string, name: SecretName, { start, end }: TextRange): boolean {
  const isAfter = name.end <= start
  if (isAfter ? start - name.end > reach.after : name.start < end || name.start - end > reach.before) return false
  if (!isHash(text.slice(start, end))) return true
  const between = isAfter ? text.slice(name.end, start) : text.slice(end, name.start)
  return isAfter
    ? !/\n|[/@]$|\. /.test(between.replace(/:\s+$/, ''))
    : /^\W{0,2} (?:is|as|for|#|\/\/) |^["']?,?\s*["']?(?:name|key)\W{1,4}[\w./]*$/i.test(between)
}
