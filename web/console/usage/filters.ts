import { addDays, calendarOf, monthOf, weekOf } from '../../../protocol/usage/dates.ts'
import type { Report, ReportQuery } from '../../../protocol/usage/report.ts'
import { param, type QueryChanges } from '../address.tsx'

type Dates = Report['period']

const lastDays = (count: number) => ({
  label: `${count} days`,
  datesOn: (today: string): Dates => ({ start: addDays(today, 1 - count), end: addDays(today, 1) }),
})

/** By the value of `range` in the address. */
export const presets = new Map([
  ['week', { label: 'This week', datesOn: (today: string) => weekOf(today) }],
  ['month', { label: 'This month', datesOn: (today: string) => monthOf(today) }],
  ['last-month', { label: 'Last month', datesOn: (today: string) => monthOf(today, -1) }],
  ['7', lastDays(7)],
  ['30', lastDays(30)],
  ['90', lastDays(90)],
])

export const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone

/** Returns undefined for fixed dates. */
export function presetInAddress(): string | undefined {
  if (param('start') || param('end') || param('month')) return undefined
  return presets.has(param('range') ?? '') ? param('range') : '30'
}

/** The changes to the address that fix its dates. */
export function withDates({ start, end }: Dates): QueryChanges {
  return { range: undefined, month: undefined, start, end }
}

export const withoutFilters: QueryChanges = {
  project: undefined,
  person: undefined,
  source: undefined,
  model: undefined,
}

/** `start` and `end` mean what they do for `planhouse report`: `end` is the day after the last. */
export function queryInAddress(now: Date): ReportQuery & { tz: string } {
  const tz = param('tz') ?? ownZone
  const project = new URLSearchParams(location.search).getAll('project').filter(Boolean)
  const filters = { tz, project, person: param('person'), source: param('source'), model: param('model') }
  const preset = presets.get(presetInAddress() ?? '')
  if (!preset) return { ...filters, start: param('start'), end: param('end'), month: param('month') }
  try {
    return { ...filters, ...preset.datesOn(calendarOf(tz)(now)) }
  } catch {
    // There is no such zone, and the server's refusal explains that.
    return filters
  }
}

/** During a long rebuild of the sums, the server says so before the browser's call would time out. */
export const patience = { wait: '15' }
