import type { ReportedProject } from '../../../db/usage/report.ts'
import type { Boundary } from '../../../db/usage/sums.ts'
import type { GapReason } from '../../../protocol/usage/report.ts'
import type { Sums } from '../figures.ts'
import type { LocalDay } from '../period.ts'

/** Why each day's figures may not be all that a Project used. `days` and `boundaries` are in order of time. */
export function gapsByDay(
  project: ReportedProject,
  days: (LocalDay & { sums: Sums })[],
  boundaries: Boundary[],
): GapReason[][] {
  const recordedThrough = project.recordedThrough?.getTime() ?? 0
  let next = 0
  return days.map(({ start, end, sums }) => {
    let atStart = boundaries[next - 1]
    let isTurnedOff = false
    for (let boundary = boundaries[next]; boundary && boundary.at.getTime() < end; boundary = boundaries[++next]) {
      if (boundary.at.getTime() <= start) atStart = boundary
      if (boundary.at.getTime() >= start && !boundary.enabled) isTurnedOff = true
    }
    const gaps: GapReason[] = []
    if (isTurnedOff || atStart?.enabled === false) gaps.push('disabled')
    if (sums.get('gapIncomplete')) gaps.push('incomplete')
    if (sums.get('gapLegacy')) gaps.push('legacy')
    if (!atStart || end > recordedThrough) gaps.push('not_yet_collected')
    if (sums.get('gapUnavailable') || project.isUnavailable) gaps.push('unavailable')
    return gaps
  })
}
