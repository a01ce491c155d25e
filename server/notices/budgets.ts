// Monthly budgets. They are shown against Spend and raise alerts, and enforce nothing.
import { randomUUID } from 'node:crypto'
import type { Queryable } from '../../db/connection.ts'
import { type BudgetRow, deleteBudget, listBudgets, lockBudgets, saveBudget } from '../../db/notices/budgets.ts'
import { wakeNotices } from '../../db/notices/notices.ts'
import { listPeople } from '../../db/team/people.ts'
import { findReportedProjects } from '../../db/usage/report.ts'
import { Refusal } from '../../protocol/errors.ts'
import { type Budget, type BudgetSetting, budgetLabel } from '../../protocol/notices/console.ts'
import { addDays } from '../../protocol/usage/dates.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { isCalled } from '../team/names.ts'
import { type ReportReader, visibleTo } from '../team/readers.ts'
import { projectsCalled } from '../usage/select-projects.ts'
import { type NoticeStore, todayOf } from './calendar.ts'
import { spendOfProjects, totalUsd } from './spend.ts'

/** Gives each budget its Spend in the month of `day`, through that day. */
export async function budgetsWithSpend(
  store: NoticeStore,
  reader: ReportReader,
  day = todayOf(store),
): Promise<Budget[]> {
  const budgets = visibleTo(reader, await listBudgets(store.sql), ({ person }) => person?.id ?? '')
  if (budgets.length === 0) return []
  const month = day.slice(0, 7)
  const all = await spendOfProjects(store, `${month}-01`, addDays(day, 1))
  return budgets.map((budget) => {
    const { person, project } = budget
    const covered = project
      ? projectsCalled(all, project)
      : all.filter(({ personId }) => !person || personId === person.id)
    // A project's budget follows it through a rename.
    return { ...budget, project: project && (covered[0]?.name ?? project), month, spendUsd: totalUsd(covered) }
  })
}

/** Finds the budget of a person, a project or the team. If there is none, the result has no id. */
export async function findBudget(
  sql: Queryable,
  scope: Omit<BudgetSetting, 'usd'>,
): Promise<Omit<BudgetRow, 'id' | 'usd'> & { id: string | undefined }> {
  if (scope.person !== undefined && scope.project !== undefined) {
    throw new Refusal('bad_request', 'A budget is for one person or for one project, not for both.')
  }
  const [budgets, people, projects] = await Promise.all([listBudgets(sql), listPeople(sql), findReportedProjects(sql)])
  const presentName = (text: string): string | undefined => projectsCalled(projects, text)[0]?.name
  const called = people.filter((it) => scope.person !== undefined && isCalled(it, scope.person))
  const found = called.find(({ removedAt }) => !removedAt) ?? called[0]
  if (scope.person !== undefined && !found) throw new Refusal('not_found', `There is no person "${scope.person}".`)
  const project = scope.project === undefined ? null : presentName(scope.project)
  if (project === undefined) throw new Refusal('not_found', `There is no project "${scope.project}".`)
  const isSame = (budget: BudgetRow): boolean =>
    budget.person?.id === found?.id &&
    (budget.project && presentName(budget.project))?.toLowerCase() === project?.toLowerCase()
  return { id: budgets.find(isSame)?.id, person: found ? { id: found.id, name: found.name } : null, project }
}

export function setBudget(store: Store, { usd, ...scope }: BudgetSetting): Promise<BudgetRow> {
  return store.sql.begin(async (tx) => {
    await lockBudgets(tx)
    const { id = randomUUID(), person, project } = await findBudget(tx, scope)
    const budget = { id, usd, person, project }
    await saveBudget(tx, budget, store.now())
    await audit(tx, store, 'budget_set', `${budgetLabel(budget)}: ${usd} US dollars a month`)
    await wakeNotices(tx)
    return budget
  })
}

/** Returns false if there is no such budget. */
export function removeBudget(store: Store, id: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const budget = (await listBudgets(tx)).find((it) => it.id === id)
    if (!budget) return false
    await deleteBudget(tx, id)
    await audit(tx, store, 'budget_removed', budgetLabel(budget))
    return true
  })
}
