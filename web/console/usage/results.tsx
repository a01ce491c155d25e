import type { VNode } from 'preact'
import type { Report } from '../../../protocol/usage/report.ts'
import { isSpendUnknown } from '../../../protocol/usage/shown.ts'
import { param } from '../address.tsx'
import { formatCount, formatTokens } from '../format.ts'
import { Card, Facts } from '../parts.tsx'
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
  const hasWldCounts = totals.publishedChanges !== undefined && !param('model')
  const count = (value: number | undefined) => (value === undefined ? value : formatCount(value))
  return (
    <div class="thirds">
      {hasWldCounts && (
        <>
          <Card title="Delivery">
            <Facts
              facts={[
                ['Published changes', count(totals.publishedChanges)],
                ['Ongoing', count(totals.ongoing)],
                ['Abandoned', count(totals.abandoned)],
                ['Validation attempts', count(totals.validationAttempts)],
                ['Repair rounds', count(totals.repairRounds)],
              ]}
            />
          </Card>
          <Card title="Executions">
            <Facts facts={executions.map(([outcome, count]) => [outcome, formatCount(count)])} />
            {executions.length === 0 && <p class="hint">None recorded in these days.</p>}
          </Card>
        </>
      )}
      {totals.requests !== undefined && (
        <Card title="Transcripts">
          <Facts
            facts={[
              ['Runs', count(totals.runs)],
              ['Requests', count(totals.requests)],
            ]}
          />
          <p class="hint">
            The agents leave some side requests out of their transcripts, so their totals are a lower bound.
          </p>
        </Card>
      )}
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
