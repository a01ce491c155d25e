import { addDays, calendarOf } from '../../../protocol/usage/dates.ts'
import type { ReportQuery } from '../../../protocol/usage/report.ts'
import { param } from '../address.tsx'

export const presetDays = [7, 30, 90]
export const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone

/** Returns the number of days, or undefined for a custom range. */
export function presetInAddress(): number | undefined {
  if (param('start') || param('end')) return undefined
  return presetDays.find((days) => String(days) === param('range')) ?? 30
}

/** `start` and `end` mean what they do for `planhouse report`: `end` is the day after the last. */
export function queryInAddress(now: Date): ReportQuery & { tz: string } {
  const tz = param('tz') ?? ownZone
  const project = new URLSearchParams(location.search).getAll('project').filter(Boolean)
  const filters = { tz, project, person: param('person') }
  const days = presetInAddress()
  if (!days) return { ...filters, start: param('start'), end: param('end') }
  try {
    const end = addDays(calendarOf(tz)(now), 1)
    return { ...filters, start: addDays(end, -days), end }
  } catch {
    // There is no such zone, and the server's refusal explains that.
    return filters
  }
}
