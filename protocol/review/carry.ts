import search from 'approx-string-match'
import { type Alignment, alignBlocks } from './align-blocks.ts'
import { blockAt, type PlanDocument, type Span } from './document.ts'
import { flatText, occurrences } from './text-search.ts'

const contextLength = 32
// The weights that Hypothesis uses, and one more: with as many repeats as before, the third is likely still the third.
const weights = { quote: 50, prefix: 20, suffix: 20, position: 2, sameOrdinal: 10 }
// Bounds on the work for one comment, however long the Plan.
const maxRivals = 24
const approximateReach = 10_000
const maxApproximateQuote = 2000

/** Finds the words of one revision again in another. Where it is in doubt, it finds nothing. */
export class Carrier {
  readonly #from: PlanDocument
  readonly #to: PlanDocument
  readonly #alignment: Alignment

  constructor(from: PlanDocument, to: PlanDocument) {
    this.#from = from
    this.#to = to
    this.#alignment = alignBlocks(from, to)
  }

  carry(span: Span): Span | undefined {
    const { forward } = this.#alignment
    const [first, last] = [blockAt(this.#from, span.start), blockAt(this.#from, span.end - 1)]
    const image = forward[first] ?? -1
    if (image >= 0 && forward.subarray(first, last + 1).every((index, step) => index === image + step)) {
      const shift = (this.#to.blocks[image]?.start ?? 0) - (this.#from.blocks[first]?.start ?? 0)
      return { start: span.start + shift, end: span.end + shift }
    }
    // First between the same unchanged neighbours, then anywhere: the words may have moved as well.
    const [before, after] = this.#changedStretch(first, last)
    const everything = (document: PlanDocument): Span => ({ start: 0, end: document.text.length })
    return (
      this.#search(span, before, after, true) ?? this.#search(span, everything(this.#from), everything(this.#to), false)
    )
  }

  #changedStretch(first: number, last: number): [before: Span, after: Span] {
    const { forward } = this.#alignment
    let [previous, next] = [first - 1, last + 1]
    while (forward[previous] === -1) previous--
    while (forward[next] === -1) next++
    const between = ({ blocks, text }: PlanDocument, left = -1, right = -1): Span => ({
      start: blocks[left]?.end ?? 0,
      end: blocks[right]?.start ?? text.length,
    })
    return [between(this.#from, previous, next), between(this.#to, forward[previous], forward[next])]
  }

  #search(span: Span, before: Span, after: Span, isNearby: boolean): Span | undefined {
    const [from, to] = [flatText(this.#from), flatText(this.#to)]
    const quote = from.slice(span.start, span.end)
    const spanAt = (start: number): Span => ({ start, end: start + quote.length })
    const expected =
      after.start + ((span.start - before.start) / (before.end - before.start)) * (after.end - after.start)
    // Words in a block that another block became are that block's, not ours.
    const isFree = (document: PlanDocument, pairs: Int32Array, { start, end }: Span): boolean => {
      const [first, last] = [blockAt(document, start), blockAt(document, end - 1)]
      return pairs.subarray(first, last + 1).includes(-1)
    }
    const twins = occurrences(from, quote, before)
      .map(spanAt)
      .filter((twin) => twin.start === span.start || isFree(this.#from, this.#alignment.forward, twin))
    const isCandidate = (found: Span): boolean => isFree(this.#to, this.#alignment.backward, found)
    let candidates: Match[] = occurrences(to, quote, after).map(spanAt).filter(isCandidate)
    if (candidates.length === 0 && isNearby) candidates = approximately(to, quote, after, expected).filter(isCandidate)

    const ordinals =
      twins.length === candidates.length ? new Map(twins.map((twin, i) => [twin.start, candidates[i]])) : undefined
    const score = (twin: Span, found: Match): number => {
      const { prefix, suffix } = contextLikeness(from, twin, to, found)
      const drift = Math.abs(found.start - expected - (twin.start - span.start)) / to.length
      return (
        weights.quote * (1 - (found.errors ?? 0) / quote.length) +
        weights.prefix * prefix +
        weights.suffix * suffix +
        weights.position * (1 - drift) +
        (ordinals?.get(twin.start) === found ? weights.sameOrdinal : 0)
      )
    }
    const ranked = [...new Set([...nearest(candidates, expected), ordinals?.get(span.start) ?? []].flat())]
      .map((found) => ({ found, score: score(span, found) }))
      .sort((a, b) => b.score - a.score)
    const [best, second] = ranked
    if (!best) return undefined

    // Position alone never decides: not between two places, nor between two old occurrences that claim one place.
    const beats = (other: number): boolean => best.score - other > weights.position
    if (second && !beats(second.score)) return undefined
    const rivals = nearest(twins, span.start).filter((twin) => twin.start !== span.start)
    if (!rivals.every((twin) => beats(score(twin, best.found)))) return undefined

    const { prefix, suffix } = contextLikeness(from, span, to, best.found)
    const { start, end, errors = 0 } = best.found
    const speaksForItself =
      twins.length === 1 && candidates.length === 1 && quote.length - 5 * errors >= (isNearby ? 16 : 40)
    const contextAgrees = isNearby && errors === 0 ? Math.max(prefix, suffix) >= 0.65 : (prefix + suffix) / 2 >= 0.65
    return speaksForItself || contextAgrees ? { start, end } : undefined
  }
}

interface Match extends Span {
  errors?: number
}

function nearest<T extends Span>(spans: T[], offset: number): T[] {
  const next = spans.findIndex((span) => span.start >= offset)
  const middle = next < 0 ? spans.length : next
  return spans.slice(Math.max(0, middle - maxRivals / 2), middle + maxRivals / 2)
}

function approximately(text: string, quote: string, within: Span, expected: number): Match[] {
  if (quote.length > maxApproximateQuote) return []
  const offset = Math.max(within.start, Math.floor(expected - approximateReach))
  const region = text.slice(offset, Math.min(within.end, expected + approximateReach + quote.length))
  const matches = search(region, quote, Math.floor(quote.length * 0.3))
  const whole = matches.map(({ start, end, errors }) => ({ ...wholeWords(text, offset + start, offset + end), errors }))
  // The search reports one place several times, with slightly different ends.
  return whole.filter((match, index) => match.start >= (whole[index - 1]?.end ?? 0))
}

function wholeWords(text: string, start: number, end: number): Span {
  const splitsWord = (at: number): boolean =>
    at > 0 && /^(?:[\w\u00c0-\u052f]{2}|[\ud800-\udbff].)$/.test(text.slice(at - 1, at + 1))
  while (text[start] === ' ') start++
  while (text[end - 1] === ' ') end--
  while (splitsWord(start)) start--
  while (splitsWord(end)) end++
  return { start, end }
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
