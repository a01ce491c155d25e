import type { Report } from './report.ts'

const header = [
  ...['date', 'time_zone', 'project', 'project_id', 'person'],
  ...['tokens', 'known_tokens', 'reported_cost_usd', 'estimated_cost_usd', 'active', 'gaps'],
  ...['period_unfinished_tokens', 'period_unfinished_reported_cost_usd', 'period_unfinished_estimated_cost_usd'],
]

/**
 * A line for each day and Project, so that a column adds up to the report's total. On a day with a gap `tokens` is
 * empty, and so is a subtotal of which nothing is known. What unfinished executions spent in the whole period stands
 * on each Project's last line.
 */
export function reportCsv({ timeZone, total, projects }: Report): string {
  const linesByProject = Object.entries(projects).map(([id, { name, person, daily, unfinished }]) => {
    const names = [timeZone, name, id, person.name].map(cell).join()
    const apart = [unfinished.tokens, unfinished.reportedCostUsd, unfinished.estimatedCostUsd]
    return daily.map((day, index) => {
      const subtotals = [day.knownTokens, day.reportedCostUsd, day.estimatedCostUsd]
      const known = subtotals.map((sum) => (sum === 0 && day.gaps.length > 0 ? null : sum))
      const once = apart.map((sum) => (index === daily.length - 1 && sum > 0 ? sum : null))
      // `join` leaves a null empty.
      return `${[day.date, names, day.tokens, ...known, day.active, day.gaps.join(' '), ...once].join()}\n`
    })
  })
  const days = total.daily.map((_, index) => linesByProject.map((lines) => lines[index]).join(''))
  return `${header.join()}\n${days.join('')}`
}

function cell(value: string): string {
  // A spreadsheet runs a cell that starts like a formula, quoted or not. In many locales it also splits at ";".
  const text = value.replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'")
  return /[",;\r\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}
