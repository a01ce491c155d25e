import { budgetsSetBefore } from '../../db/notices/budgets.ts'
import { type Budget, budgetLabel } from '../../protocol/notices/console.ts'
import { addDays } from '../../protocol/usage/dates.ts'
import { wholeTeam } from '../team/readers.ts'
import { periodOf } from '../usage/period.ts'
import { budgetsWithSpend } from './budgets.ts'
import { dateAt, type NoticeStore, todayOf } from './calendar.ts'
import { type DueNotice, usd } from './notice.ts'

const thresholds = [80, 100]
// Laptops that were closed send their rows late, so a month is still watched for this long after its end.
const lateDays = 7

const hasReached = ({ spendUsd, usd }: Budget, percent: number): boolean =>
  Math.round(spendUsd * 1e6) >= Math.round(usd * percent * 1e4)

/** This month's budgets, and at its start also those that held in the month before. */
async function watchedBudgets(store: NoticeStore): Promise<Budget[]> {
  const today = todayOf(store)
  const start = `${today.slice(0, 7)}-01`
  const present = await budgetsWithSpend(store, wholeTeam, today)
  if (today >= addDays(start, lateDays)) return present
  const { timeZone } = store.policy()
  const { from } = periodOf({ start, end: addDays(start, 1), ...(timeZone && { tz: timeZone }) }, store.now())
  const held = await budgetsSetBefore(store.sql, new Date(from))
  const before = await budgetsWithSpend(store, wholeTeam, addDays(start, -1))
  return [...before.filter(({ id }) => held.has(id)), ...present]
}

export async function budgetAlerts(store: NoticeStore, consoleUrl: string): Promise<DueNotice[]> {
  return (await watchedBudgets(store)).flatMap((budget) => {
    const reached = thresholds.filter((percent) => hasReached(budget, percent))
    return reached.map((percent) => ({
      // With the amount in the key, a budget that was raised alerts again at its new thresholds.
      key: `budget ${budget.id} ${budget.month} ${budget.usd} ${percent}`,
      isOvertaken: percent !== reached.at(-1),
      async wasDueAt(time) {
        const day = dateAt(store, time)
        if (day.slice(0, 7) > budget.month) return true
        const then = (await budgetsWithSpend(store, wholeTeam, day)).find(({ id }) => id === budget.id)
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
