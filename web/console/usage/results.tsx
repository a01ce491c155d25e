import type { ComponentChildren, VNode } from 'preact'
import type { Report } from '../../../protocol/usage/report.ts'
import { isSpendUnknown } from '../../../protocol/usage/shown.ts'
import { formatCount, formatTokens } from '../format.ts'
import { Card } from '../parts.tsx'
import { Figure, Unknown } from './figures.tsx'

export function Results({ report }: { report: Report }): VNode {
  const { totals, extras } = report.total
  const executions = Object.entries(extras.executions).sort(([, a], [, b]) => b - a)
  const kinds = {
    Input: totals.inputTokens,
    Output: totals.outputTokens,
    'Cache read': totals.cacheReadTokens,
    'Cache write': totals.cacheWriteTokens,
  }
  return (
    <div class="thirds">
      <Card title="Delivery">
        <Facts
          facts={[
            ['Published changes', formatCount(totals.publishedChanges)],
            ['Ongoing', formatCount(totals.ongoing)],
            ['Abandoned', formatCount(totals.abandoned)],
            ['Validation attempts', formatCount(totals.validationAttempts)],
            ['Repair rounds', formatCount(totals.repairRounds)],
          ]}
        />
      </Card>
      <Card title="Executions">
        <Facts facts={executions.map(([outcome, count]) => [outcome, formatCount(count)])} />
        {executions.length === 0 && <p class="hint">None recorded in these days.</p>}
      </Card>
      <Card title="Tokens by kind">
        <Facts
          facts={Object.entries(kinds).map(([kind, it]) => [
            kind,
            it.value === 0 && isSpendUnknown(report) ? (
              <Unknown key={kind} />
            ) : (
              <Figure key={kind} measure={it} format={formatTokens} />
            ),
          ])}
        />
        <p class="hint">Some providers count cached tokens as input too, so these can add up to more than the total.</p>
      </Card>
    </div>
  )
}

function Facts({ facts }: { facts: [string, ComponentChildren][] }): VNode {
  return (
    <dl class="facts-list">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}
