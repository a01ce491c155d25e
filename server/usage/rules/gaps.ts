import type { ReportedProject } from '../../../db/usage/report.ts'
import type { Boundary } from '../../../db/usage/sums.ts'
import { type GapReason, gapReasons } from '../../../protocol/usage/report.ts'
import type { Sums } from '../figures.ts'
import type { LocalDay } from '../period.ts'

/** A bit for each of `gapReasons`, so that several Projects' gaps unite by `|`. */
export type Gaps = number

export const gap = Object.fromEntries(gapReasons.map((reason, bit) => [reason, 1 << bit])) as Record<GapReason, Gaps>

/** By `Gaps`. */
export const reasonsOf = Array.from({ length: 1 << gapReasons.length }, (_, gaps) =>
  gapReasons.filter((reason) => gaps & gap[reason]),
)

/** Why each day's figures may not be all that a Project used. `days` and `boundaries` are in order of time. */
export function gapsByDay(project: ReportedProject, days: LocalDay[], sums: Sums, boundaries: Boundary[]): Gaps[] {
  const recordedThrough = project.recordedThrough?.getTime() ?? 0
  let next = 0
  return days.map(({ start, end }, day) => {
    let atStart = boundaries[next - 1]
    let isTurnedOff = false
    for (let boundary = boundaries[next]; boundary && boundary.at.getTime() < end; boundary = boundaries[++next]) {
      if (boundary.at.getTime() <= start) atStart = boundary
      if (boundary.at.getTime() >= start && !boundary.enabled) isTurnedOff = true
    }
    let gaps = 0
    if (isTurnedOff || atStart?.enabled === false) gaps |= gap.disabled
    if (sums.get('gapIncomplete', day)) gaps |= gap.incomplete
    if (sums.get('gapLegacy', day)) gaps |= gap.legacy
    if (!atStart || end > recordedThrough) gaps |= gap.not_yet_collected
    if (sums.get('gapUnavailable', day) || project.isUnavailable) gaps |= gap.unavailable
    return gaps
  })
}
