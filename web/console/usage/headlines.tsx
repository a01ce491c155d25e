import type { VNode } from 'preact'
import type { Measure, Report, Totals } from '../../../protocol/usage/report.ts'
import { firstDayOf, isBlank, isSpendUnknown } from '../../../protocol/usage/shown.ts'
import { counted, formatCount, formatShare, formatTokens, formatUsd } from '../format.ts'
import { Figure, measures, Unknown } from './figures.tsx'

interface Headline {
  title: string
  of(totals: Totals): Measure
  format(value: number): string
  /** The words that follow the number of exclusions. */
  excluded: string
  /** Whether a 0 would say nothing. */
  isUnknown(report: Report): boolean
}

const headlines: Headline[] = [
  { ...measures.tokens, of: (it) => it.tokens, excluded: 'not fully measured', isUnknown: isSpendUnknown },
  {
    ...measures.reportedCostUsd,
    of: (it) => it.reportedCostUsd,
    excluded: 'not fully priced',
    isUnknown: isSpendUnknown,
  },
  {
    ...measures.estimatedCostUsd,
    of: (it) => it.estimatedCostUsd,
    excluded: 'not fully priced',
    isUnknown: isSpendUnknown,
  },
  {
    title: 'Active days',
    of: (it) => ({ value: it.activeDays, exclusions: it.activeDaysExclusions }),
    format: formatCount,
    excluded: 'unclear',
    isUnknown: isBlank,
  },
  {
    title: 'Published changes',
    of: (it) => ({ value: it.publishedChanges, exclusions: it.publishedChangesExclusions }),
    format: formatCount,
    excluded: 'not counted',
    isUnknown: isBlank,
  },
]

export function Headlines({ report, previous }: { report: Report; previous: Report | undefined }): VNode {
  const isComparable = previous && wasCollected(previous)
  return (
    <section class="stack" aria-label="Totals">
      <dl class="headlines">
        {headlines.map(({ title, of, format, excluded, isUnknown }) => {
          const knownIn = (it: Report): Measure | undefined =>
            of(it.total.totals).value === 0 && isUnknown(it) ? undefined : of(it.total.totals)
          const [now, before] = [knownIn(report), previous && knownIn(previous)]
          const { exclusions } = of(report.total.totals)
          return (
            <div key={title} class="card">
              <dt>{title}</dt>
              <dd class="headline">{now ? <Figure measure={now} format={format} /> : <Unknown />}</dd>
              <dd class="hint">
                {isComparable && now && before && <Change from={before.value} to={now.value} />}
                Before: {before ? <Figure measure={before} format={format} /> : 'unknown'}
              </dd>
              {exclusions > 0 && (
                <dd class="hint">
                  {counted(exclusions, 'row')} {excluded}
                </dd>
              )}
            </div>
          )
        })}
      </dl>
      <Caveats report={report} />
    </section>
  )
}

/** Unless some project was collected all through a period, a comparison with it would mostly show what is missing. */
function wasCollected(report: Report): boolean {
  const hadBegun = (firstDayOf(report) ?? report.period.end) <= report.period.start
  return hadBegun && Object.values(report.projects).some(({ coverage }) => !coverage.gapDays.not_yet_collected)
}

/** The change has no colour, because more usage is neither good nor bad. */
function Change({ from, to }: { from: number; to: number }): VNode | null {
  if (from === 0 || to === 0) return null
  const change = to / from - 1
  const text = Math.abs(change) < 0.005 ? '±0%' : `${change > 0 ? '+' : '−'}${formatShare(Math.abs(change))}`
  return <strong class="change">{text}</strong>
}

function Caveats({ report }: { report: Report }): VNode {
  const { daily, unfinished } = report.total
  const gapDays = daily.filter((day) => day.gaps.length > 0).length
  const spent = [
    unfinished.tokens > 0 && `${formatTokens(unfinished.tokens)} tokens`,
    unfinished.reportedCostUsd > 0 && `${formatUsd(unfinished.reportedCostUsd)} reported`,
    unfinished.estimatedCostUsd > 0 && `${formatUsd(unfinished.estimatedCostUsd)} estimated`,
  ].filter(Boolean)
  return (
    <>
      {spent.length > 0 && (
        <p class="notice info">
          <strong>Also spent, by unfinished executions:</strong> {spent.join(', ')}. It joins the totals if they finish.
        </p>
      )}
      <p class="hint">
        “Before” is the {counted(daily.length, 'day')} before these. ≥ marks a sum that leaves something unmeasured out.{' '}
        {gapDays > 0 && (
          <a href="#coverage">
            {gapDays} of {counted(daily.length, 'day')} {gapDays === 1 ? 'has' : 'have'} a gap.
          </a>
        )}
      </p>
    </>
  )
}
