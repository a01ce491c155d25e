import { type Budget, budgetLabel } from '../../protocol/notices/console.ts'
import { wholeTeam } from '../team/readers.ts'
import { budgetsWithSpend } from './budgets.ts'
import { dateAt, type NoticeStore } from './calendar.ts'
import { type DueNotice, usd } from './notice.ts'

const thresholds = [80, 100]

const hasReached = ({ spendUsd, usd }: Budget, percent: number): boolean =>
  Math.round(spendUsd * 1e6) >= Math.round(usd * percent * 1e4)

export async function budgetAlerts(store: NoticeStore, consoleUrl: string): Promise<DueNotice[]> {
  return (await budgetsWithSpend(store, wholeTeam)).flatMap((budget) => {
    const reached = thresholds.filter((percent) => hasReached(budget, percent))
    return reached.map((percent) => ({
      // With the amount in the key, a budget that was raised alerts again at its new thresholds.
      key: `budget ${budget.id} ${budget.month} ${budget.usd} ${percent}`,
      isOvertaken: percent !== reached.at(-1),
      async wasDueAt(time) {
        const then = (await budgetsWithSpend(store, wholeTeam, dateAt(store, time))).find(({ id }) => id === budget.id)
        return then?.month === budget.month && hasReached(then, percent)
      },
      word(withNames) {
        const { month, spendUsd, project } = budget
        const who = budget.person && !withNames ? 'A person' : budgetLabel(budget)
        const scope = budget.person ? 'person' : project ? 'project' : 'team'
        return {
          type: 'budget.reached',
          text: `${who} has reached ${percent}% of the budget for ${month}: ${usd(spendUsd)} of ${usd(budget.usd)}.\n${consoleUrl}`,
          data: {
            scope,
            person: (withNames && budget.person?.name) || null,
            project,
            month,
            percent,
            budgetUsd: budget.usd,
            spendUsd,
          },
        }
      },
    }))
  })
}
