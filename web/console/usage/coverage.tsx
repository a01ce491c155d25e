import type { VNode } from 'preact'
import { type GapReason, gapExplanations, gapReasons, type Report } from '../../../protocol/usage/report.ts'
import { daysSoFar, firstDayOf, formatTime, silenceOf } from '../../../protocol/usage/shown.ts'
import { counted, formatTokens } from '../format.ts'
import { Card } from '../parts.tsx'

const namedAtMost = 3
const laptopsNamedAtMost = 20

export function CoverageCard({ report }: { report: Report }): VNode {
  const { coverage, recordedThrough } = report.total
  const daily = daysSoFar(report)
  const completeDays = daily.filter((day) => day.gaps.length === 0).length
  const { timeZone, period, recordedFrom, silentLaptops } = report
  const beginsLate = (firstDayOf(report) ?? '') > period.start
  const notes: [count: number, noun: string, meaning: string][] = [
    [report.unselectedProjects, 'project', 'on connected laptops and not selected there, so in no figure.'],
    [coverage.unavailableProjects, 'journal', 'unreadable on a laptop, or in an unfinished clear.'],
    [
      coverage.incompleteOperations,
      'execution',
      'begun in or before these days and not finished. Such usage is in Spend, but not in the tokens.',
    ],
    [coverage.legacyRecords, 'row', 'of the older format, which holds no usage.'],
    [coverage.overlappingUsage, 'usage row', 'left out, since other rows cover the same tokens.'],
    [
      coverage.alternativeRowsSummed,
      'detail row',
      `counted in place of a lost total: ${formatTokens(coverage.alternativeTokensSummed)} tokens that wld's own report omits.`,
    ],
    [coverage.damagedLines, 'damaged line', 'skipped in these journals, at any date.'],
    [coverage.tornTails, 'half-written line', 'left unread at the end of a journal.'],
  ]
  return (
    <div id="coverage">
      <Card title="Coverage">
        <p>
          {completeDays} of {counted(daily.length, 'day')} {completeDays === 1 ? 'has' : 'have'} no gap in any project.
          {completeDays < daily.length && ' The others count with what is known of them.'}
          {recordedFrom && beginsLate && ` Nothing was recorded before ${formatTime(recordedFrom, timeZone)}.`}
          {recordedThrough && ` The latest row is from ${formatTime(recordedThrough, timeZone)}.`}
        </p>
        <dl class="coverage">
          {silentLaptops.length > 0 && (
            <div>
              <dt>{counted(silentLaptops.length, 'silent laptop')}</dt>
              <dd>
                {silentLaptops.slice(0, laptopsNamedAtMost).map((laptop) => (
                  <div key={laptop.id}>{silenceOf(laptop, timeZone)}</div>
                ))}
                <div class="faint">
                  {silentLaptops.length > laptopsNamedAtMost && 'Choose a person to see the others. '}
                  If a laptop is gone for good, an owner can revoke it, and it then leaves no gap.
                </div>
              </dd>
            </div>
          )}
          {gapReasons.map((reason) => {
            const days = daily.filter(({ gaps }) => gaps.includes(reason)).length
            return (
              days > 0 && (
                <div key={reason}>
                  <dt>On {counted(days, 'day')}</dt>
                  <dd>
                    {gapExplanations[reason]}. <span class="faint">In {projectsWith(reason, report)}.</span>
                  </dd>
                </div>
              )
            )
          })}
          {notes
            .filter(([count]) => count > 0)
            .map(([count, noun, meaning]) => (
              <div key={noun}>
                <dt>{counted(count, noun)}</dt>
                <dd>{meaning}</dd>
              </div>
            ))}
        </dl>
      </Card>
    </div>
  )
}

/** Names the projects that have this gap, beginning with those that have it on the most days. */
function projectsWith(reason: GapReason, { projects, people }: Report): string {
  const names = Object.values(projects)
    .map(({ name, person, coverage }) => ({
      label: people.length > 1 ? `${name} (${person.name})` : name,
      days: coverage.gapDays[reason] ?? 0,
    }))
    .filter((it) => it.days > 0)
    .sort((a, b) => b.days - a.days)
    .map((it) => it.label)
  const more = names.length > namedAtMost ? [`${names.length - namedAtMost} more`] : []
  return new Intl.ListFormat('en').format([...names.slice(0, namedAtMost), ...more]) || 'a journal with no rows yet'
}
