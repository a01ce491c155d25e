import './headlines.css'
import type { ComponentChildren, VNode } from 'preact'
import { addDays } from '../../../protocol/usage/dates.ts'
import type { Measure, Report } from '../../../protocol/usage/report.ts'
import {
  daysSoFar,
  isBlank,
  isSpendUnknown,
  isUnpriced,
  sharesBy,
  sourceLabel,
  unpricedIn,
} from '../../../protocol/usage/shown.ts'
import { Link, param } from '../address.tsx'
import { counted, formatCount, formatDays, formatShare, formatTokens, formatUsd } from '../format.ts'
import { compare, hasRecordOf } from './comparison.ts'
import { Figure, Unknown } from './figures.tsx'

interface Reports {
  report: Report
  previous: Report | undefined
}

/** What was spent, whether that is more than before, and where it went. */
export function SpendAnswer(reports: Reports): VNode {
  return (
    <section class="card answer" aria-label="Totals">
      <SpendHeadline {...reports} />
      <Dearest report={reports.report} />
      <Caveats report={reports.report} />
    </section>
  )
}

function spendIn(report: Report): number | undefined {
  const { spend, subscriptionUsd } = report.total
  const isUnknown = isSpendUnknown(report) || isUnpriced({ ...spend, spendUsd: spend.usd, subscriptionUsd })
  return isUnknown ? undefined : spend.usd
}

/** A smaller relative change is shown as none. */
const leastChange = 0.005

const listed = (names: string[]): string => new Intl.ListFormat('en').format(names)

function SpendHeadline({ report, previous }: Reports): VNode {
  const { spend, unfinished, subscriptionUsd } = report.total
  const [now, before] = [spendIn(report), previous && spendIn(previous)]
  const comparison = previous && compare(report, previous)
  const change = comparison?.changeIn((it) => it.spend.usd)
  const leftOut = before === undefined ? [] : (comparison?.leftOut ?? [])
  const parts = [
    spend.reportedUsd > 0 && `${formatUsd(spend.reportedUsd)} reported`,
    spend.estimatedUsd > 0 && `${formatUsd(spend.estimatedUsd)} estimated at list price`,
    unfinished.spendUsd > 0 && `${formatUsd(unfinished.spendUsd)} of it unfinished`,
  ].filter(Boolean)
  return (
    <dl class="spend">
      <div>
        <dt>Spend</dt>
        <dd class="headline">{now === undefined ? <Unknown /> : formatUsd(now)}</dd>
        {previous && (
          <dd>
            {change === undefined ? 'In' : <InWords change={change} />}{' '}
            {formatDays(previous.period.start, addDays(previous.period.end, -1))}:{' '}
            {before === undefined ? 'unknown' : formatUsd(before)}
          </dd>
        )}
        {leftOut.length > 0 && (
          <dd class="hint">
            Not all of those days are known for {listed(leftOut)}
            {change === undefined ? '.' : ', which the change leaves out.'}
          </dd>
        )}
        <dd class="hint">{parts.join(' · ')}</dd>
      </div>
      {report.projectedSpendUsd ? (
        <Beside title="Projected" usd={report.projectedSpendUsd} note="by the end of the month, at this rate" />
      ) : null}
      {subscriptionUsd > 0 && (
        <Beside title="By subscription" usd={subscriptionUsd} note="at list price, and not in Spend" />
      )}
    </dl>
  )
}

function InWords({ change }: { change: number }): VNode {
  const isSame = Math.abs(change) < leastChange
  const howMuch = isSame ? 'The same' : `${formatShare(Math.abs(change))} ${change > 0 ? 'more' : 'less'}`
  return (
    <>
      <strong>{howMuch}</strong> {isSame ? 'as' : 'than'} in
    </>
  )
}

function Beside({ title, usd, note }: { title: string; usd: number; note: string }): VNode {
  return (
    <div class="beside">
      <dt>{title}</dt>
      <dd>
        <strong>{formatUsd(usd)}</strong> <span class="hint">{note}</span>
      </dd>
    </div>
  )
}

/** Names where most of it went, for each kind that has more than one to choose from. */
function Dearest({ report }: { report: Report }): VNode | null {
  const lines = (['person', 'project', 'model', 'source'] as const).flatMap((kind) => {
    const [first, second] = sharesBy(report, kind)
    return first && second && first.spend.usd > 0 ? { kind, ...first } : []
  })
  if (lines.length === 0) return null
  return (
    <dl class="dearest" aria-label="Where most of it went">
      {lines.map(({ kind, key, name, spend }) => (
        <div key={kind}>
          <dt>Top {kind}</dt>
          <dd>
            <Link to={{ [kind]: key }}>{kind === 'source' ? sourceLabel(name) : name}</Link>
            <i class="share" style={{ width: `${(spend.usd / report.total.spend.usd) * 100}%` }} />
          </dd>
          <dd class="figure">
            {formatUsd(spend.usd)} <span class="hint">{formatShare(spend.usd / report.total.spend.usd)}</span>
          </dd>
        </div>
      ))}
    </dl>
  )
}

const commandsShown = 5

/** Says once what Spend lacks: tokens that have no price, and days with gaps. */
function Caveats({ report }: { report: Report }): VNode | null {
  const unpriced = unpricedIn(report)
  const days = daysSoFar(report)
  const gapDays = days.filter((day) => day.gaps.length > 0).length
  if (!unpriced && gapDays === 0) return null
  return (
    <div class="caveats hint">
      {unpriced && (
        <details>
          <summary>{unpriced.sentence}</summary>
          <p>
            {unpriced.commands.length > 0
              ? 'An owner sets a price, in USD for a million tokens, on the server. That reprices the past too.'
              : 'Their requests name no model.'}
          </p>
          {unpriced.commands.slice(0, commandsShown).map((command) => (
            <code key={command}>{command}</code>
          ))}
        </details>
      )}
      {gapDays > 0 && (
        <a href="#coverage">
          Spend may be higher: {gapDays} of {counted(days.length, 'day')} {gapDays === 1 ? 'has' : 'have'} a gap.
        </a>
      )}
    </div>
  )
}

export function OtherHeadlines({ report, previous }: Reports): VNode {
  const { totals, sources } = report.total
  const comparison = previous && compare(report, previous)
  const tokensIn = (it: Report) => (isSpendUnknown(it) ? undefined : it.total.totals.tokens)
  const daysIn = ({ total: { totals } }: Report) => ({
    value: totals.activeDays,
    exclusions: totals.activeDaysExclusions,
  })
  const changesIn = (it: Report) => {
    const { publishedChanges: value = 0, publishedChangesExclusions: exclusions = 0 } = it.total.totals
    return hasRecordOf('wld', it) ? { value, exclusions } : undefined
  }
  const both = (of: (it: Report) => Measure | undefined): (Measure | undefined)[] =>
    (previous ? [report, previous] : [report]).map((it) => (isBlank(it) ? undefined : of(it)))
  const wldUsd = sources.wld?.spend.usd
  // Days and changes belong to no model.
  const hasCounts = !param('model')
  return (
    <dl class="headlines">
      <Headline
        title="Tokens"
        values={both(tokensIn)}
        format={formatTokens}
        change={comparison?.changeIn((it) => it.tokens.value)}
      >
        {totals.tokens.exclusions > 0 && `${counted(totals.tokens.exclusions, 'row')} not fully measured`}
      </Headline>
      {hasCounts && (
        <Headline title="Active days" values={both(daysIn)} format={formatCount}>
          {totals.activeDaysExclusions > 0 && `${counted(totals.activeDaysExclusions, 'row')} unclear`}
        </Headline>
      )}
      {hasCounts && totals.publishedChanges !== undefined && (
        <Headline title="Published changes" values={both(changesIn)} format={formatCount}>
          {[
            wldUsd &&
              totals.publishedChanges &&
              `${formatUsd(wldUsd / totals.publishedChanges)} of wld's Spend for each`,
            totals.publishedChangesExclusions && `${counted(totals.publishedChangesExclusions, 'row')} not counted`,
          ]
            .filter(Boolean)
            .join(' · ')}
        </Headline>
      )}
    </dl>
  )
}

interface HeadlineProps {
  title: string
  /** That of this period and, once it has loaded, that of the one before. */
  values: (Measure | undefined)[]
  format(value: number): string
  change?: number
  children: ComponentChildren
}

function Headline({ title, values, format, change, children }: HeadlineProps): VNode {
  const [now, before] = values
  return (
    <div class="card">
      <dt>{title}</dt>
      <dd class="headline">{now ? <Figure measure={now} format={format} /> : <Unknown />}</dd>
      {values.length > 1 && (
        <dd class="hint">
          <Change by={change} />
          Before: {before ? <Figure measure={before} format={format} /> : 'unknown'}
        </dd>
      )}
      {children && <dd class="hint">{children}</dd>}
    </div>
  )
}

/** The change has no colour, because more usage is neither good nor bad. */
function Change({ by }: { by: number | undefined }): VNode | null {
  if (by === undefined) return null
  const text = Math.abs(by) < leastChange ? '±0%' : `${by > 0 ? '+' : '−'}${formatShare(Math.abs(by))}`
  return <strong class="change">{text}</strong>
}
