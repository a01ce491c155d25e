import type { VNode } from 'preact'
import type { Measure, Report, Totals } from '../../../protocol/usage/report.ts'
import { counted, formatCount, formatShare, formatTokens, formatUsd } from '../format.ts'
import { Figure, isBlank, measures, Unknown } from './figures.tsx'

interface Headline {
  title: string
  of(totals: Totals): Measure
  format(value: number): string
  /** What an exclusion is, after their number. */
  excluded: string
}

const headlines: Headline[] = [
  { ...measures.tokens, of: (it) => it.tokens, excluded: 'not fully measured' },
  { ...measures.reportedCostUsd, of: (it) => it.reportedCostUsd, excluded: 'not fully priced' },
  { ...measures.estimatedCostUsd, of: (it) => it.estimatedCostUsd, excluded: 'not fully priced' },
  {
    title: 'Active days',
    of: (it) => ({ value: it.activeDays, exclusions: it.activeDaysExclusions }),
    format: formatCount,
    excluded: 'unclear',
  },
  {
    title: 'Published changes',
    of: (it) => ({ value: it.publishedChanges, exclusions: it.publishedChangesExclusions }),
    format: formatCount,
    excluded: 'not counted',
  },
]

export function Headlines({ report, previous }: { report: Report; previous: Report | undefined }): VNode {
  const { total } = report
  const isUnknown = isBlank(total)
  const before = previous && !isBlank(previous.total) ? previous.total.totals : undefined
  return (
    <section class="stack" aria-label="Totals">
      <dl class="headlines">
        {headlines.map(({ title, of, format, excluded }) => {
          const measure = of(total.totals)
          return (
            <div key={title} class="card">
              <dt>{title}</dt>
              <dd class="headline">{isUnknown ? <Unknown /> : <Figure measure={measure} format={format} />}</dd>
              <dd class="hint">
                {!isUnknown && before && <Change from={of(before).value} to={measure.value} />}
                Before: {before ? <Figure measure={of(before)} format={format} /> : 'unknown'}
              </dd>
              {measure.exclusions > 0 && (
                <dd class="hint">
                  {counted(measure.exclusions, 'row')} {excluded}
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

/** In no colour: more usage is neither good nor bad. */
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
