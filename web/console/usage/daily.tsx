import type { VNode } from 'preact'
import { addDays } from '../../../protocol/usage/dates.ts'
import type { Day, Report } from '../../../protocol/usage/report.ts'
import { daysSoFar, gapsOfDays } from '../../../protocol/usage/shown.ts'
import { chosen, Link, Switch } from '../address.tsx'
import { formatCount, formatDay, formatUsd } from '../format.ts'
import { Card, type Column, Table } from '../parts.tsx'
import { barsOf } from './bars.ts'
import { Chart } from './chart.tsx'
import { Figure, type MeasureName, measures } from './figures.tsx'
import { withDates } from './filters.ts'

const choices = { spendUsd: 'Spend', tokens: 'Tokens', reportedCostUsd: 'Reported', estimatedCostUsd: 'Estimated' }

function columnsOf(report: Report): Column<Day>[] {
  const gapsOf = gapsOfDays(report)
  const sumColumn = (title: string, of: (day: Day) => number, format: (value: number) => string): Column<Day> => ({
    title,
    class: 'figure',
    sortBy: of,
    cell: (day) => (
      <Figure measure={{ value: of(day), exclusions: gapsOf(day) ? 1 : 0 }} format={format} why="The day has a gap" />
    ),
  })
  return [
    {
      title: 'Day',
      sortBy: (day) => day.date,
      cell: ({ date }) => (
        <Link to={withDates({ start: date, end: addDays(date, 1) })} toTop>
          <time dateTime={date}>{formatDay(date)}</time>
        </Link>
      ),
    },
    { title: 'Gaps', class: 'minor faint', cell: (day) => gapsOf(day) || 'none' },
    sumColumn('Spend', (day) => day.spendUsd, formatUsd),
    sumColumn('Tokens', (day) => day.knownTokens, formatCount),
  ]
}

export function Daily({ report }: { report: Report }): VNode {
  // The first choice is the default. Where subscriptions cover everything, a chart of Spend would be empty.
  const offered = report.total.spend.usd > 0 ? choices : Object.assign({ tokens: '' }, choices)
  const measure = chosen<MeasureName>('chart', offered)
  const chart = barsOf(report, measure)
  const withGaps = chart.bars.filter((bar) => bar.gaps.length > 0)
  return (
    <Card
      title={`${measures[measure].title} by ${chart.unit}`}
      aside={<Switch label="Chart" name="chart" choices={offered} />}
    >
      <Chart {...chart} measure={measure} />
      <ul class="legend">
        {chart.series.map((name, index) => (
          <li key={name} hidden={!chart.bars.some((bar) => bar.parts[index])}>
            <i class={`swatch series-${index}`} />
            {name}
          </li>
        ))}
        {withGaps.some((bar) => bar.known > 0) && (
          <li>
            <i class="swatch partial" />
            partial: at least this much
          </li>
        )}
        {withGaps.some((bar) => bar.known === 0) && (
          <li>
            <i class="swatch unknown" />
            unknown
          </li>
        )}
      </ul>
      <details>
        <summary class="hint">Each day as a table</summary>
        <Table
          label="Each day"
          columns={columnsOf(report)}
          rows={daysSoFar(report)}
          keyOf={(day) => day.date}
          limit={100}
        />
      </details>
    </Card>
  )
}
