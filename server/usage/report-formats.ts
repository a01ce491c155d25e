// A report as JSON and as CSV. Both come in pieces, so that a long report is never in memory as a whole.
import { randomUUID } from 'node:crypto'
import type { BuiltReport } from './report.ts'

export function* reportJson({ report, projectDays }: BuiltReport, indent = 0): Generator<string> {
  const placeholder = randomUUID()
  const [before, after] = JSON.stringify({ ...report, projects: placeholder }, null, indent).split(`"${placeholder}"`)
  const newline = indent > 0 ? `\n${' '.repeat(indent)}` : ''
  yield `${before}{`
  for (const [index, [id, summary]] of Object.entries(report.projects).entries()) {
    const dayAt = projectDays.get(id)
    const daily = dayAt ? report.total.daily.map((_, day) => dayAt(day)) : []
    const entry = JSON.stringify({ [id]: { ...summary, daily } }, null, indent).slice(1, -1)
    yield `${index > 0 ? ',' : ''}${entry.trimEnd().replaceAll('\n', newline)}`
  }
  yield `${newline}}${after}`
}

const header = [
  'date,time_zone,project,project_id,person,tokens,known_tokens,reported_cost_usd,estimated_cost_usd,active,gaps',
  'period_unfinished_tokens,period_unfinished_reported_cost_usd,period_unfinished_estimated_cost_usd',
].join()

/**
 * Has a line for each day and Project, and each column adds up to the report's total. On a day with a gap, a sum of
 * which nothing is known is an empty cell. What unfinished executions spent in the period is on a Project's last line.
 */
export function* reportCsv({ report, projectDays }: BuiltReport): Generator<string> {
  const dayCount = report.total.daily.length
  const lineMakers = Object.entries(report.projects).map(([id, { name, person, unfinished }]) => {
    const names = [report.timeZone, name, id, person.name].map(cell).join()
    const unfinishedSums = [unfinished.tokens, unfinished.reportedCostUsd, unfinished.estimatedCostUsd]
    return (index: number): string => {
      const day = projectDays.get(id)?.(index)
      if (!day) return ''
      const sums = [day.knownTokens, day.knownTokens, day.reportedCostUsd, day.estimatedCostUsd]
      const known = sums.map((sum) => (sum === 0 && day.gaps.length > 0 ? '' : sum))
      const once = unfinishedSums.map((sum) => (index === dayCount - 1 && sum > 0 ? sum : ''))
      return `${day.date},${names},${known.join()},${day.active},${day.gaps.join(' ')},${once.join()}\n`
    }
  })
  yield `${header}\n`
  for (let index = 0; index < dayCount; index++) yield lineMakers.map((lineOf) => lineOf(index)).join('')
}

function cell(value: string): string {
  // A spreadsheet runs a cell that starts like a formula, quoted or not. In many locales it also splits at ";".
  const text = value.replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'")
  return /[",;\r\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}
