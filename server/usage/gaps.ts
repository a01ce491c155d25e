import type { ReportedProject } from '../../db/usage/report.ts'
import type { Boundary } from '../../db/usage/sums.ts'
import { type GapReason, gapReasons } from '../../protocol/usage/report.ts'
import type { LocalDay } from './period.ts'

/** Each reason has a bit, so that a day's gaps fit in a byte and those of several Projects unite by `|`. */
export const gapBits = Object.fromEntries(gapReasons.map((reason, bit) => [reason, 1 << bit])) as Record<
  GapReason,
  number
>

export function reasonsOf(gaps: number): GapReason[] {
  return gapReasons.filter((reason) => gaps & gapBits[reason])
}

/** A laptop should report a Project for as long as it has the Project selected and is not revoked. */
export function expectedJournals({ journals }: Pick<ReportedProject, 'journals'>): ReportedProject['journals'] {
  return journals.filter(({ isSelected, isRevoked }) => isSelected && !isRevoked)
}

export function isUnreadable(project: Pick<ReportedProject, 'journals'>): boolean {
  return expectedJournals(project).some(({ state }) => state !== 'readable')
}

/**
 * The gaps of each day that follow from what the laptops have reported, and not from single rows. `days` and
 * `boundaries` are in order of time.
 */
export function collectionGaps(
  project: Pick<ReportedProject, 'journals' | 'recordedFrom' | 'recordedThrough'>,
  boundaries: Pick<Boundary, 'at' | 'enabled'>[],
  days: LocalDay[],
): Uint8Array {
  const expected = expectedJournals(project)
  // A journal that was never read to its end has a time of null, which counts as 0.
  const readTimes = (journals: typeof expected): number[] => journals.map(({ readToEndAt }) => Number(readToEndAt))
  const expectedFrom = project.recordedFrom?.getTime() ?? Number.POSITIVE_INFINITY
  const expectedUntil =
    expected.length > 0
      ? Number.POSITIVE_INFINITY
      : Math.max(Number(project.recordedThrough), ...readTimes(project.journals))
  const knownUntil = Math.min(...readTimes(expected))

  const gaps = new Uint8Array(days.length)
  const always = isUnreadable(project) ? gapBits.unavailable : 0
  let next = 0
  for (const [index, { start, end }] of days.entries()) {
    let atStart = boundaries[next - 1]
    let isTurnedOff = false
    for (let boundary = boundaries[next]; boundary && boundary.at.getTime() < end; boundary = boundaries[++next]) {
      if (boundary.at.getTime() <= start) atStart = boundary
      if (boundary.at.getTime() >= start && !boundary.enabled) isTurnedOff = true
    }
    const isDisabled = isTurnedOff || (atStart?.enabled === false && start < expectedUntil)
    const isUncollected = end > expectedFrom && end > knownUntil
    gaps[index] = always | (isDisabled ? gapBits.disabled : 0) | (isUncollected ? gapBits.not_yet_collected : 0)
  }
  return gaps
}
