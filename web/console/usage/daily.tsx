import type { VNode } from 'preact'
import type { Day, Report } from '../../../protocol/usage/report.ts'
import { gapNames } from '../../../protocol/usage/shown.ts'
import { chosen, Switch } from '../address.tsx'
import { formatCount, formatDay, formatUsd } from '../format.ts'
import { Card, type Column, Table } from '../parts.tsx'
import { barsOf } from './bars.ts'
import { Chart } from './chart.tsx'
import { Figure, type MeasureName, measures } from './figures.tsx'

const choices: Record<MeasureName, string> = {
  tokens: 'Tokens',
  reportedCostUsd: 'Reported',
  estimatedCostUsd: 'Estimated',
}

function sumColumn(title: string, of: (day: Day) => number, format: (value: number) => string): Column<Day> {
  const cell = (day: Day): VNode => (
    <Figure measure={{ value: of(day), exclusions: day.gaps.length }} format={format} why="The day has a gap" />
  )
  return { title, class: 'figure', cell }
}

const columns: Column<Day>[] = [
  { title: 'Day', cell: (day) => <time dateTime={day.date}>{formatDay(day.date)}</time> },
  { title: 'Gaps', class: 'minor faint', cell: (day) => day.gaps.map((gap) => gapNames[gap]).join(', ') || 'none' },
  sumColumn('Tokens', (day) => day.knownTokens, formatCount),
  sumColumn('Reported', (day) => day.reportedCostUsd, formatUsd),
  sumColumn('Estimated', (day) => day.estimatedCostUsd, formatUsd),
]

export function Daily({ report }: { report: Report }): VNode {
  const measure = chosen('chart', choices)
  const chart = barsOf(report, measure)
  const withGaps = chart.bars.filter((bar) => bar.gaps.length > 0)
  return (
    <Card
      title={`${measures[measure].title} by ${chart.unit}`}
      aside={<Switch label="Chart" name="chart" choices={choices} />}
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
        <Table label="Each day" columns={columns} rows={report.total.daily} keyOf={(day) => day.date} limit={100} />
      </details>
    </Card>
  )
}
