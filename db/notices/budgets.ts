import { eq, lt, sql as raw } from 'drizzle-orm'
import type { Budget } from '../../protocol/notices/console.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { budgets } from '../schema/notices.ts'
import { people } from '../schema/team.ts'
import { namedPerson } from '../team/people.ts'

export type BudgetRow = Pick<Budget, 'id' | 'usd' | 'person' | 'project'>

/** The team's budget comes first, then those of projects and of people, each by name. */
export function listBudgets(sql: Queryable): Promise<BudgetRow[]> {
  return orm(sql)
    .select({ id: budgets.id, usd: budgets.usd, person: namedPerson, project: budgets.projectName })
    .from(budgets)
    .leftJoin(people, eq(people.id, budgets.personId))
    .orderBy(raw`lower(${people.name}) nulls first`, raw`lower(${budgets.projectName}) nulls first`)
}

/** Keeps two owners from each adding a budget for the same thing. */
export async function lockBudgets(tx: Transaction): Promise<void> {
  await tx`lock table budgets in share row exclusive mode`
}

export async function saveBudget(sql: Queryable, { id, usd, person, project }: BudgetRow, setAt: Date): Promise<void> {
  const values = { usd, personId: person?.id, projectName: project, setAt }
  await orm(sql)
    .insert(budgets)
    .values({ id, ...values })
    .onConflictDoUpdate({ target: budgets.id, set: values })
}

export async function budgetsSetBefore(sql: Queryable, time: Date): Promise<Set<string>> {
  const found = await orm(sql).select({ id: budgets.id }).from(budgets).where(lt(budgets.setAt, time))
  return new Set(found.map(({ id }) => id))
}

export async function deleteBudget(sql: Queryable, id: string): Promise<void> {
  await orm(sql).delete(budgets).where(eq(budgets.id, id))
}
