// What the counts of a destination's items mean to its owner.
import type { DestinationRow } from '../../db/exporters/destinations.ts'
import type { ItemCount } from '../../db/exporters/status.ts'
import type { Affected, Concern, Counts, Destination } from '../../protocol/exporters/console.ts'
import { type ItemState, isUnresolved } from '../../protocol/exporters/outbox.ts'

export const shownAs: Record<ItemState, keyof Counts | undefined> = {
  held: undefined,
  late: undefined,
  pending: 'pending',
  sending: 'pending',
  accepted: 'accepted',
  missing: 'accepted',
  confirmed: 'confirmed',
  unconfirmed: 'unconfirmed',
  resending: 'unconfirmed',
  refused: 'rejected',
  rejected: 'rejected',
}

type Test = (count: ItemCount) => boolean

export function sum(counts: ItemCount[], isCounted: Test): number {
  return counts.reduce((total, count) => total + (isCounted(count) ? count.items : 0), 0)
}

export function shownCounts(counts: ItemCount[]): Counts {
  const shown = (name: keyof Counts): number => sum(counts, ({ state }) => shownAs[state] === name)
  return {
    pending: shown('pending'),
    accepted: shown('accepted'),
    confirmed: shown('confirmed'),
    unconfirmed: shown('unconfirmed'),
    rejected: shown('rejected'),
  }
}

/** Give it the counts of approved Projects only. */
export function affectedOf(counts: ItemCount[]): Affected {
  const neverSent = (wanted: ItemState): number => sum(counts, ({ state, wasSent }) => state === wanted && !wasSent)
  const isBeingResent: Test = ({ state, wasSent }) => wasSent && (state === 'pending' || state === 'refused')
  return {
    pending: neverSent('pending'),
    refused: neverSent('refused'),
    held: neverSent('held'),
    inFlight: sum(counts, ({ state }) => state === 'sending'),
    unresolved: sum(counts, (it) => isUnresolved(it) || isBeingResent(it)),
  }
}

const concernTests: [Concern['kind'], Test][] = [
  ['unconfirmed', (it) => isUnresolved(it) && it.state !== 'missing'],
  ['missing', (it) => isUnresolved(it) && it.state === 'missing'],
  ['mismatched', (it) => it.code === 'mismatch'],
  ['rejected', (it) => it.state === 'rejected'],
]

/** Give it the counts of approved Projects only. */
export function concernsOf(counts: ItemCount[], readProblem: string | null): Concern[] {
  const concerns = concernTests.map(([kind, test]): Concern => {
    const some = counts.filter((it) => !it.isDismissed && test(it))
    const itemsWith = (code: string | null): number => sum(some, (it) => it.code === code)
    const [code = null] = [...new Set(some.map((it) => it.code))].sort((a, b) => itemsWith(b) - itemsWith(a))
    return { kind, items: sum(some, () => true), code }
  })
  const { accepted, unconfirmed } = shownCounts(counts)
  if (readProblem) concerns.push({ kind: 'read_back_failing', items: accepted + unconfirmed, code: readProblem })
  return concerns.filter(({ items }) => items > 0)
}

/** Tells whether the destination sends. It leaves `needs_attention` to the caller. */
export function conditionOf(destination: DestinationRow, pending: number): Pick<Destination, 'condition' | 'problem'> {
  const { exporter, sealedCredentials, backoff } = destination
  if (!exporter) return { condition: 'paused', problem: 'exporter_missing' }
  if (exporter.credentials.length > 0 && !sealedCredentials)
    return { condition: 'paused', problem: 'credentials_needed' }
  if (backoff?.isPaused) return { condition: 'paused', problem: backoff.code }
  // Only a send ends a backoff. If the probes pass and no item waits, there is nothing to retry.
  if (backoff && (backoff.isDown || pending > 0)) return { condition: 'probing', problem: backoff.code }
  return { condition: 'delivering', problem: null }
}
