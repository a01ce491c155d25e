import search from 'approx-string-match'
import { type Alignment, align, type Disputes } from './align.ts'
import type { PlanDocument, Span } from './document.ts'
import { isSameRow } from './table-rows.ts'
import { flatText, occurrences, splitsWord } from './text-search.ts'

const contextLength = 32
// The weights that Hypothesis uses, and one more: with as many repeats as before, the third is likely still the third.
const weights = { quote: 50, prefix: 20, suffix: 20, position: 2, sameOrdinal: 10 }
const clearLead = 8
const closeLikeness = 0.75
const maxErrorRate = 0.3
// Bounds on the work for one comment, however long the Plan.
const reach = 4000
const maxRepeats = 32
const maxApproximateQuote = 2000

interface Match extends Span {
  errors: number
}

/** A stretch of the old revision, and what stands in its place in the new one. */
interface Change {
  before: Span
  after: Span
}

/** Finds the words of one revision again in another. Where it is in doubt, it finds nothing. */
export class Carrier {
  readonly #documents: [from: PlanDocument, to: PlanDocument]
  readonly #from: string
  readonly #to: string
  readonly #alignment: Alignment & Disputes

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
    const images = this.#alignment.forward.subarray(span.start, span.end)
    const [start, end] = [images[0] ?? -1, (images.at(-1) ?? -1) + 1]
    const kept = count(images, (image) => image >= start && image < end)
    if (start >= 0 && kept > Math.max(images.length, end - start) / 2) return { start, end }
    if (!this.#alignment.disputed.subarray(span.start, span.end).includes(0)) return undefined

    const [found, other] = this.#changesAround(span).flatMap((change) => this.#search(span, change) ?? [])
    return found && (other ?? found).start === found.start ? { start: found.start, end: found.end } : undefined
  }

  /** The text between the nearest unchanged neighbours. If those have moved apart, the text beside each of them. */
  #changesAround(span: Span): Change[] {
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
    const afters = [
      ...(start === undefined ? [] : [{ start, end: start + room }]),
      ...(end === undefined ? [] : [{ start: Math.max(0, end - room), end }]),
    ]
    // With all around it rewritten, only its share of the way through the Plan is left to go by.
    const shift = Math.max(-before.start, Math.round(span.start * (this.#to.length / forward.length - 1)))
    if (afters.length === 0) afters.push({ start: before.start + shift, end: before.end + shift })
    return afters.map((after) => ({ before, after }))
  }

  #search(span: Span, { before, after }: Change): Match | undefined {
    const [from, to] = [this.#from, this.#to]
    const quote = from.slice(span.start, span.end)
    const candidates = this.#candidates(span, after)
    if (candidates.length === 0) return undefined
    const twins = occurrences(from, quote, before, maxRepeats)?.filter(
      (twin) =>
        twin.start === span.start ||
        (hasSameEdges(from, span, from, twin) && this.#alignment.forward.subarray(twin.start, twin.end).includes(-1)),
    )
    if (!twins) return undefined

    const share = (offset: number, { start, end }: Span): number => (offset - start) / (end - start)
    const score = (twin: Span, found: Match): number => {
      const { prefix, suffix } = contextLikeness(from, twin, to, found)
      const hasSameOrdinal = twins.length === candidates.length && twins.indexOf(twin) === candidates.indexOf(found)
      return (
        weights.quote * (1 - found.errors / quote.length) +
        weights.prefix * prefix +
        weights.suffix * suffix +
        weights.position * (1 - Math.abs(share(twin.start, before) - share(found.start, after))) +
        weights.sameOrdinal * Number(hasSameOrdinal)
      )
    }
    const own = twins.find((twin) => twin.start === span.start) ?? span
    const [best, second] = candidates
      .map((found) => ({ found, score: score(own, found) }))
      .sort((a, b) => b.score - a.score)
    if (!best) return undefined

    // It takes a clear lead, over other places and over other old occurrences that could claim this place.
    // Twice that where an occurrence is gone, since it may be this one.
    const lead = twins.length > candidates.length ? 2 * clearLead : clearLead
    const beats = (other: number): boolean => best.score - other > lead
    if (second && !beats(second.score)) return undefined
    if (!twins.every((twin) => twin === own || beats(score(twin, best.found)))) return undefined

    const { prefix, suffix } = contextLikeness(from, span, to, best.found)
    // Where a deletion joins the text before one twin to the text after another, either may be the one that is left.
    const fitsOneSideAsWell = (twin: Span): boolean => {
      const other = contextLikeness(from, twin, to, best.found)
      const rivals = (its: number, ours: number): boolean => ours < 1 && its >= Math.max(ours - 0.1, closeLikeness)
      return twin !== own && (rivals(other.prefix, prefix) || rivals(other.suffix, suffix))
    }
    if (twins.some(fitsOneSideAsWell)) return undefined
    const { start, end, errors } = best.found
    // Words that were there before are a neighbour of the quote, not its rewording.
    const elders = errors > 0 ? occurrences(from, to.slice(start, end), before, maxRepeats) : []
    if (!elders?.every((elder) => elder.start < span.end && span.start < elder.end)) return undefined
    const speaksForItself = twins.length === 1 && candidates.length === 1 && quote.length - 5 * errors >= 16
    const contextAgrees = (errors === 0 ? Math.max(prefix, suffix) : (prefix + suffix) / 2) >= 0.65
    return speaksForItself || contextAgrees ? best.found : undefined
  }

  /** Where the quote stands in a stretch of the new text or, failing that, where something close to it does. */
  #candidates(span: Span, within: Span): Match[] {
    const [from, to] = [this.#from, this.#to]
    const quote = from.slice(span.start, span.end)
    const { forward, backward } = this.#alignment
    // Words that are known to be others are not ours, and ours cannot be here if they are known to be elsewhere.
    const strays = (text: string, images: Int32Array, { start, end }: Span, home: Span): number =>
      count(
        images.subarray(start, end),
        (image, step) => image >= 0 && (image < home.start || image >= home.end) && text[start + step] !== ' ',
      )
    const isFree = (found: Span): boolean =>
      strays(to, backward, found, span) === 0 && strays(from, forward, span, found) < quote.length / 4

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

function approximately(text: string, quote: string, within: Span): Match[] {
  if (quote.length > maxApproximateQuote) return []
  const maxErrors = Math.floor(quote.length * maxErrorRate)
  const matches = search(text.slice(within.start, within.end), quote, maxErrors)
  if (matches.length > maxRepeats) return []
  const whole = matches.map((match): Match => {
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

/** From 0 to 1. Unrelated English comes to about 0.3. */
function likeness(old: string, found: string): number {
  if (old === found) return 1
  const longest = Math.max(old.length, found.length)
  const [match] = old.trim() && found.trim() ? search(found, old, old.length) : []
  return match ? (old.length - match.errors) / longest : 0
}
