import search from 'approx-string-match'
import { type Alignment, align } from './align.ts'
import type { PlanDocument, Span } from './document.ts'
import { isSameRow } from './table-rows.ts'
import { flatText, occurrences, splitsWord } from './text-search.ts'

const contextLength = 32
// The first four weights are those that Hypothesis uses. `sameOrdinal` favours the same place among as many repeats.
const weights = { quote: 50, prefix: 20, suffix: 20, position: 2, sameOrdinal: 10 }
const clearLead = 8
const closeLikeness = 0.75
const maxErrorRate = 0.3
// These bound the work for one comment, however long the Plan is.
const reach = 4000
const maxRepeats = 32
const maxApproximateQuote = 2000

interface FuzzyMatch extends Span {
  errors: number
}

/** A stretch of the old revision, and what stands in its place in the new one. */
interface EditedRegion {
  before: Span
  after: Span
}

/** Finds the words of one revision again in another. Where it is in doubt, it finds nothing. */
export class Carrier {
  readonly #documents: [from: PlanDocument, to: PlanDocument]
  readonly #from: string
  readonly #to: string
  readonly #alignment: Alignment

  constructor(from: PlanDocument, to: PlanDocument) {
    this.#documents = [from, to]
    this.#from = flatText(from)
    this.#to = flatText(to)
    this.#alignment = align(from, to)
  }

  carry(span: Span): Span | undefined {
    const [from, to] = this.#documents
    const found = this.#find(span)
    return found && isSameRow(from, span, to, found) ? found : undefined
  }

  #find(span: Span): Span | undefined {
    const offsets = this.#alignment.forward.subarray(span.start, span.end)
    const [start, end] = [offsets[0] ?? -1, (offsets.at(-1) ?? -1) + 1]
    const kept = count(offsets, (offset) => offset >= start && offset < end)
    if (start >= 0 && kept > Math.max(offsets.length, end - start) / 2) return { start, end }
    if (!this.#alignment.disputed.subarray(span.start, span.end).includes(0)) return undefined

    const [found, other] = this.#editsAround(span).flatMap((change) => this.#search(span, change) ?? [])
    return found && (other ?? found).start === found.start ? { start: found.start, end: found.end } : undefined
  }

  /** The text between the nearest unchanged neighbours. If those have moved apart, the text beside each of them. */
  #editsAround(span: Span): EditedRegion[] {
    const { forward } = this.#alignment
    let [left, right] = [span.start - 1, span.end]
    while (forward[left] === -1 && left > span.start - reach) left--
    while (forward[right] === -1 && right < span.end + reach) right++
    const before = { start: left + 1, end: right }
    const length = before.end - before.start
    const start = left < 0 ? 0 : forward[left] === -1 ? undefined : (forward[left] ?? 0) + 1
    const end = right >= forward.length ? this.#to.length : forward[right] === -1 ? undefined : forward[right]
    if (start !== undefined && end !== undefined && start <= end && end - start <= length + reach) {
      return [{ before, after: { start, end } }]
    }
    const room = length + 2 * contextLength
    const afters: Span[] = []
    if (start !== undefined) afters.push({ start, end: start + room })
    if (end !== undefined) afters.push({ start: Math.max(0, end - room), end })
    // If everything around the span was rewritten, the search looks at the same relative position in the new text.
    const shift = Math.max(-before.start, Math.round(span.start * (this.#to.length / forward.length - 1)))
    if (afters.length === 0) afters.push({ start: before.start + shift, end: before.end + shift })
    return afters.map((after) => ({ before, after }))
  }

  #search(span: Span, { before, after }: EditedRegion): FuzzyMatch | undefined {
    const [from, to] = [this.#from, this.#to]
    const quote = from.slice(span.start, span.end)
    const candidates = this.#candidates(span, after)
    if (candidates.length === 0) return undefined
    const repeats = occurrences(from, quote, before, maxRepeats)?.filter(
      (other) =>
        other.start === span.start ||
        (hasSameEdges(from, span, from, other) &&
          this.#alignment.forward.subarray(other.start, other.end).includes(-1)),
    )
    if (!repeats) return undefined

    const share = (offset: number, { start, end }: Span): number => (offset - start) / (end - start)
    const score = (other: Span, found: FuzzyMatch): number => {
      const { prefix, suffix } = contextLikeness(from, other, to, found)
      const hasSameOrdinal =
        repeats.length === candidates.length && repeats.indexOf(other) === candidates.indexOf(found)
      return (
        weights.quote * (1 - found.errors / quote.length) +
        weights.prefix * prefix +
        weights.suffix * suffix +
        weights.position * (1 - Math.abs(share(other.start, before) - share(found.start, after))) +
        weights.sameOrdinal * Number(hasSameOrdinal)
      )
    }
    const own = repeats.find((other) => other.start === span.start) ?? span
    const [best, second] = candidates
      .map((found) => ({ found, score: score(own, found) }))
      .sort((a, b) => b.score - a.score)
    if (!best) return undefined

    // The best place must clearly beat the other places, and fit this occurrence clearly better than the quote's other
    // old occurrences. The margin doubles if an occurrence is gone, since it may be this one.
    const lead = repeats.length > candidates.length ? 2 * clearLead : clearLead
    const beats = (other: number): boolean => best.score - other > lead
    if (second && !beats(second.score)) return undefined
    if (!repeats.every((other) => other === own || beats(score(other, best.found)))) return undefined

    const { prefix, suffix } = contextLikeness(from, span, to, best.found)
    // A deletion can join the text before one occurrence to the text after another. Either may be the one that is left.
    const fitsOneSideAsWell = (other: Span): boolean => {
      const theirs = contextLikeness(from, other, to, best.found)
      const rivals = (its: number, ours: number): boolean => ours < 1 && its >= Math.max(ours - 0.1, closeLikeness)
      return other !== own && (rivals(theirs.prefix, prefix) || rivals(theirs.suffix, suffix))
    }
    if (repeats.some(fitsOneSideAsWell)) return undefined
    const { start, end, errors } = best.found
    // A close match that already stood elsewhere in the old text is another phrase, and no rewording of the quote.
    const oldPlaces = errors > 0 ? occurrences(from, to.slice(start, end), before, maxRepeats) : []
    if (!oldPlaces?.every((place) => place.start < span.end && span.start < place.end)) return undefined
    const isDistinctive = repeats.length === 1 && candidates.length === 1 && quote.length - 5 * errors >= 16
    const contextAgrees = (errors === 0 ? Math.max(prefix, suffix) : (prefix + suffix) / 2) >= 0.65
    return isDistinctive || contextAgrees ? best.found : undefined
  }

  /** Where the quote stands in a stretch of the new text or, failing that, where something close to it does. */
  #candidates(span: Span, within: Span): FuzzyMatch[] {
    const [from, to] = [this.#from, this.#to]
    const quote = from.slice(span.start, span.end)
    const { forward, backward } = this.#alignment
    // A place is ruled out if its characters are paired with other old text, or the quote's with other new text.
    const pairedElsewhere = (text: string, offsets: Int32Array, { start, end }: Span, home: Span): number =>
      count(
        offsets.subarray(start, end),
        (offset, step) => offset >= 0 && (offset < home.start || offset >= home.end) && text[start + step] !== ' ',
      )
    const isFree = (found: Span): boolean =>
      pairedElsewhere(to, backward, found, span) === 0 && pairedElsewhere(from, forward, span, found) < quote.length / 4

    const exact = occurrences(to, quote, within, maxRepeats)?.filter(
      (found) => hasSameEdges(from, span, to, found) && isFree(found),
    )
    if (exact?.length !== 0) return exact?.map((found) => ({ ...found, errors: 0 })) ?? []
    return approximately(to, quote, within).filter(isFree)
  }
}

function count(values: Int32Array, isCounted: (value: number, index: number) => boolean): number {
  return values.reduce((total, value, index) => total + Number(isCounted(value, index)), 0)
}

/** A whole word is not the same as part of a longer one. */
function hasSameEdges(from: string, old: Span, to: string, found: Span): boolean {
  return (['start', 'end'] as const).every((edge) => splitsWord(from, old[edge]) === splitsWord(to, found[edge]))
}

function approximately(text: string, quote: string, within: Span): FuzzyMatch[] {
  if (quote.length > maxApproximateQuote) return []
  const maxErrors = Math.floor(quote.length * maxErrorRate)
  const matches = search(text.slice(within.start, within.end), quote, maxErrors)
  if (matches.length > maxRepeats) return []
  const whole = matches.map((match): FuzzyMatch => {
    let [start, end, added] = [within.start + match.start, within.start + match.end, 0]
    while (text[start] === ' ') start++
    while (text[end - 1] === ' ') end--
    for (; added <= maxErrors && splitsWord(text, start); added++) start--
    for (; added <= maxErrors && splitsWord(text, end); added++) end++
    return { start, end, errors: Math.max(match.errors, added) }
  })
  // The search reports one place several times, with slightly different ends.
  return whole.filter((match, index) => match.errors <= maxErrors && match.start >= (whole[index - 1]?.end ?? 0))
}

function contextLikeness(from: string, old: Span, to: string, found: Span): { prefix: number; suffix: number } {
  const prefixOf = (text: string, { start }: Span): string => text.slice(Math.max(0, start - contextLength), start)
  const suffixOf = (text: string, { end }: Span): string => text.slice(end, end + contextLength)
  return {
    prefix: likeness(prefixOf(from, old), prefixOf(to, found)),
    suffix: likeness(suffixOf(from, old), suffixOf(to, found)),
  }
}

/** How alike two texts are, from 0 to 1. Unrelated English comes to about 0.3. */
function likeness(old: string, found: string): number {
  if (old === found) return 1
  const longest = Math.max(old.length, found.length)
  const [match] = old.trim() && found.trim() ? search(found, old, old.length) : []
  return match ? (old.length - match.errors) / longest : 0
}
