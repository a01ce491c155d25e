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
  const lines = total.daily.flatMap((_, index) =>
    Object.entries(projects).flatMap(([id, { name, person, daily, unfinished }]) => {
      const day = daily[index]
      if (!day) return []
      const subtotals = [day.knownTokens, day.reportedCostUsd, day.estimatedCostUsd]
      const figures = [day.tokens, ...subtotals.map((sum) => (sum === 0 && day.gaps.length > 0 ? null : sum))]
      const apart = [unfinished.tokens, unfinished.reportedCostUsd, unfinished.estimatedCostUsd]
      const once = apart.map((sum) => (index === daily.length - 1 && sum > 0 ? sum : null))
      return [[day.date, timeZone, name, id, person.name, ...figures, String(day.active), day.gaps.join(' '), ...once]]
    }),
  )
  return [header, ...lines].map((cells) => `${cells.map(cell).join(',')}\n`).join('')
}

function cell(value: string | number | null): string {
  if (typeof value !== 'string') return String(value ?? '')
  // A spreadsheet runs a cell that starts like a formula, quoted or not. In many locales it also splits at ";".
  const text = value.replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'")
  return /[",;\r\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}
