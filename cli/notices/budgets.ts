import { Failure } from '../../protocol/errors.ts'
import { BudgetSetting, budgetLabel } from '../../protocol/notices/console.ts'
import { budgetsWithSpend, findBudget, removeBudget, setBudget } from '../../server/notices/budgets.ts'
import { describeChannels } from '../../server/notices/channels.ts'
import { usd } from '../../server/notices/notice.ts'
import { wholeTeam } from '../../server/team/readers.ts'
import { checked } from '../team/arguments.ts'
import type { ServerStore } from '../team/store.ts'
import { type Output, table } from '../terminal.ts'

type Scope = Omit<BudgetSetting, 'usd'>

export async function set(store: ServerStore, text: string, { person, project }: Scope): Promise<Output> {
  // A comma is taken only between groups of three digits, because "1,5" may mean one and a half.
  if (!/^\$?(\d+|\d{1,3}(,\d{3})+)(\.\d{1,2})?$/.test(text.trim())) {
    throw new Failure('bad_option', `A budget is a number of US dollars, such as 500 or 1200.50, not "${text}".`)
  }
  const amount = checked('A budget', BudgetSetting.entries.usd, Number(text.replace(/[$,]/g, '')))
  const budget = await setBudget(store, { usd: amount, person, project })
  const hasChannel = (await describeChannels(store)).length > 0
  const alerts = hasChannel ? 'The channels hear at 80% and 100%.' : 'For alerts, add a channel: planhouse channels add'
  return { text: `${budgetLabel(budget)} has a budget of ${usd(amount)} a month. ${alerts}`, json: budget }
}

export async function list(store: ServerStore): Promise<Output> {
  const budgets = await budgetsWithSpend(store, wholeTeam)
  const rows = budgets.map((it) => [
    budgetLabel(it),
    usd(it.usd),
    usd(it.spendUsd),
    `${Math.floor((100 * it.spendUsd) / it.usd)}%`,
  ])
  const none = 'There are no budgets. "planhouse budgets set USD" sets the team\'s.'
  return {
    text: budgets[0] ? table([['For', 'Budget', `Spend in ${budgets[0].month}`, 'Used'], ...rows]) : none,
    json: budgets,
  }
}

export async function remove(store: ServerStore, { person, project }: Scope): Promise<Output> {
  const budget = await findBudget(store.sql, { person, project })
  if (!budget.id)
    throw new Failure('not_found', `${budgetLabel(budget)} has no budget. "planhouse budgets list" shows them.`)
  await removeBudget(store, budget.id)
  return { text: `${budgetLabel(budget)} has no budget now.`, json: budget }
}
