// Reports, runs and Plans as JSON and as CSV. They come in pieces, so that a long text is never in memory as a whole.
import { randomUUID } from 'node:crypto'
import type { ReportGrouping, Share } from '../../protocol/usage/report.ts'
import type { Outlay, PlanCost, Run } from '../../protocol/usage/runs.ts'
import { isUnpriced, sharesBy } from '../../protocol/usage/shown.ts'
import type { BuiltReport } from './report.ts'
import { type ModelDay, spendOf } from './summary.ts'

export function* reportJson({ report, projectDays }: BuiltReport, indent = 0): Generator<string> {
  const placeholder = randomUUID()
  const [before, after] = JSON.stringify({ ...report, projects: placeholder }, null, indent).split(`"${placeholder}"`)
  const newline = indent > 0 ? `\n${' '.repeat(indent)}` : ''
  yield `${before}{`
  for (const [index, [id, summary]] of Object.entries(report.projects).entries()) {
    const dayAt = projectDays.get(id)
    const daily = dayAt ? report.total.daily.map((_, day) => dayAt(day).day) : []
    const entry = JSON.stringify({ [id]: { ...summary, daily } }, null, indent).slice(1, -1)
    yield `${index > 0 ? ',' : ''}${entry.trimEnd().replaceAll('\n', newline)}`
  }
  yield `${newline}}${after}`
}

const spendHeader = 'spend_usd,spend_reported_usd,spend_estimated_usd,subscription_usd,unpriced_tokens'

function spendCells({ spend, subscriptionUsd }: Pick<Share, 'spend' | 'subscriptionUsd'>): (number | '')[] {
  const usd = (sum: number) => (sum === 0 && spend.usd === 0 && spend.unpricedTokens > 0 ? '' : sum)
  return [usd(spend.usd), usd(spend.reportedUsd), usd(spend.estimatedUsd), subscriptionUsd, spend.unpricedTokens]
}

const header = [
  'date,time_zone,project,project_id,person,tokens,known_tokens,reported_cost_usd,estimated_cost_usd,active,gaps',
  'period_unfinished_tokens,period_unfinished_reported_cost_usd,period_unfinished_estimated_cost_usd',
  `source,model,${spendHeader}`,
].join()

const noUsage: ModelDay = {
  model: '',
  isSubscription: false,
  tokens: 0,
  reportedCostUsd: 0,
  estimatedCostUsd: 0,
  costUsd: 0,
  unfinishedReportedCostUsd: 0,
  unpricedTokens: 0,
}

/**
 * Has a line for each day, Project and model, and each column adds up to the report's total. A day without usage has
 * one line without a model. On a day with a gap, a sum of which nothing is known is an empty cell. What unfinished
 * executions spent in the period is on a Project's last line.
 */
export function* reportCsv({ report, projectDays }: BuiltReport): Generator<string> {
  const dayCount = report.total.daily.length
  const lineMakers = Object.entries(report.projects).map(([id, { name, source, person, unfinished }]) => {
    const names = [report.timeZone, name, id, person.name].map(cell).join()
    const unfinishedSums = [unfinished.tokens, unfinished.reportedCostUsd, unfinished.estimatedCostUsd]
    return (index: number): string => {
      const { day, usage } = projectDays.get(id)?.(index) ?? {}
      if (!day || !usage) return ''
      const known = (sums: (number | '')[]) => sums.map((sum) => (sum === 0 && day.gaps.length > 0 ? '' : sum))
      const lines = (usage.length > 0 ? usage : [noUsage]).map((used, position, { length }) => {
        const isLast = index === dayCount - 1 && position === length - 1
        const sums = known([used.tokens, used.tokens, used.reportedCostUsd, used.estimatedCostUsd])
        const once = unfinishedSums.map((sum) => (isLast && sum > 0 ? sum : ''))
        const spend = known(spendCells(spendOf([used])))
        return `${day.date},${names},${sums},${day.active},${day.gaps.join(' ')},${once},${source},${cell(used.model)},${spend}\n`
      })
      return lines.join('')
    }
  })
  yield `${header}\n`
  for (let index = 0; index < dayCount; index++) yield lineMakers.map((lineOf) => lineOf(index)).join('')
}

/** Has a line for each person, project, model or source, with the dearest first. */
export function* groupedCsv({ report }: BuiltReport, by: ReportGrouping): Generator<string> {
  yield `${by},${spendHeader},tokens\n`
  for (const share of sharesBy(report, by)) yield `${cell(share.name)},${spendCells(share)},${share.tokens.value}\n`
}

const outlayHeader = 'spend_usd,subscription_usd,unpriced_tokens,tokens'

function outlayCells(outlay: Pick<Run, keyof Outlay>): (number | '')[] {
  const { spendUsd, subscriptionUsd = 0, unpricedTokens = 0, tokens } = outlay
  return [isUnpriced(outlay) ? '' : spendUsd, subscriptionUsd, unpricedTokens, tokens]
}

export function* runsCsv(runs: Run[]): Generator<string> {
  yield `run,source,project,person,started_at,${outlayHeader}\n`
  for (const run of runs) {
    yield `${[run.id, run.source, run.project, run.person, run.startedAt].map(cell)},${outlayCells(run)}\n`
  }
}

export function* plansCsv(plans: PlanCost[]): Generator<string> {
  yield `plan,projects,people,started_at,runs,published_changes,${outlayHeader}\n`
  for (const plan of plans) {
    const names = [plan.id, plan.projects.join(', '), plan.people.join(', '), plan.startedAt].map(cell)
    yield `${names},${plan.runs},${plan.publishedChanges ?? ''},${outlayCells(plan)}\n`
  }
}

function cell(value: string): string {
  // A spreadsheet runs a cell that starts like a formula, quoted or not. In many locales it also splits at ";".
  const text = value.replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'")
  return /[",;\r\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}
