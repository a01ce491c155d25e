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
  let passed = 0
  let latest: Boundary | undefined
  const passBoundaries = (before: number): Boundary[] => {
    const from = passed
    while ((boundaries[passed]?.at.getTime() ?? before) < before) latest = boundaries[passed++]
    return boundaries.slice(from, passed)
  }
  return days.map(({ start, end, sums }) => {
    passBoundaries(start)
    const within = passBoundaries(start + 1)
    const atStart = latest
    within.push(...passBoundaries(end))

    const gaps: GapReason[] = []
    if (atStart?.enabled === false || within.some(({ enabled }) => !enabled)) gaps.push('disabled')
    if (sums.get('gapIncomplete')) gaps.push('incomplete')
    if (sums.get('gapLegacy')) gaps.push('legacy')
    if (!atStart || end > recordedThrough) gaps.push('not_yet_collected')
    if (sums.get('gapUnavailable') || project.isUnavailable) gaps.push('unavailable')
    return gaps
  })
}
