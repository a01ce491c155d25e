import * as db from '../../db/usage/runs.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Outlay, PlanCost, Run, RunDetail, RunsQuery } from '../../protocol/usage/runs.ts'
import type { Store } from '../context.ts'
import type { ReportReader } from '../team/readers.ts'
import { periodOf } from './period.ts'
import { addUsd } from './rules/measures.ts'
import { readSelected } from './selection.ts'
import { outcomesOf, recordBy, sumOf, usdOf } from './summary.ts'

/** Returns the dearest first. Without `top` they add up to the report's Spend. */
export function listRuns(store: Store, reader: ReportReader, query: RunsQuery): Promise<Run[]> {
  const which = { top: topOf(query), plan: query.plan }
  return readSelected(store, reader, query, periodOf(query, store.now()), async (tx, { selection }) =>
    (await db.findRuns(tx, selection, which)).map(runOf),
  )
}

/** `id` may be any unique prefix. */
export function describeRun(
  store: Store,
  reader: ReportReader,
  query: RunsQuery & { id?: string },
): Promise<RunDetail> {
  const { id = '' } = query
  return readSelected(store, reader, query, periodOf(query, store.now()), async (tx, { selection }) => {
    const found = id ? await db.findRuns(tx, selection, { idPrefix: id, top: 100 }) : []
    const run = found.find((it) => it.id === id) ?? found[0]
    if (!run) throw new Refusal('not_found', `There is no run "${id}" in these days.`)
    if (run.id !== id && found.length > 1) throw new Refusal('bad_request', `Several runs begin with "${id}".`)
    const own = { ...selection, generations: run.generations }
    const [parts, tools] = await Promise.all([db.findRunParts(tx, own, run.id), db.countRunTools(tx, own, run.id)])
    const input = sumOf(parts, (it) => it.wholeInputTokens)
    const byTime = recordBy(parts, (it) => it.at.toISOString(), outlayOf)
    return {
      ...runOf(run),
      models: recordBy(parts, (it) => it.model, outlayOf),
      cacheShare: input > 0 ? Math.min(1, sumOf(parts, (it) => it.cacheReadTokens) / input) : null,
      tools: recordBy(tools, (it) => it.name, outcomesOf),
      subagents: recordBy(
        parts.filter((it) => it.subagent),
        (it) => `${it.agent} ${it.subagent}`.trim(),
        outlayOf,
      ),
      course: Object.entries(byTime).map(([at, outlay]) => ({ at, ...outlay })),
    }
  })
}

/** Returns the dearest first. */
export function listPlans(store: Store, reader: ReportReader, query: RunsQuery): Promise<PlanCost[]> {
  const which = { top: topOf(query), plan: query.plan }
  return readSelected(store, reader, query, periodOf(query, store.now()), async (tx, { selection }) =>
    (await db.findPlans(tx, selection, which)).map(planOf),
  )
}

const allTime = { from: 0, until: Date.parse('3000-01-01') }
const runsOfPlan = 100

/** All work on a Plan that the reader may see, at any date, with its dearest runs. `plan` is null if there is none. */
export function planSoFar(
  store: Store,
  reader: ReportReader,
  plan: string,
): Promise<{ plan: PlanCost | null; runs: Run[] }> {
  const query: RunsQuery = { plan, wait: '15' }
  return readSelected(store, reader, query, allTime, async (tx, { selection }) => {
    const generations = await db.generationsOfPlan(tx, plan)
    const own = { ...selection, generations: selection.generations.filter((generation) => generations.has(generation)) }
    const which = { plan, top: runsOfPlan }
    const [[found], runs] = await Promise.all([db.findPlans(tx, own, which), db.findRuns(tx, own, which)])
    return { plan: found ? planOf(found) : null, runs: runs.map(runOf) }
  })
}

function topOf({ top }: RunsQuery): number | undefined {
  if (top === undefined) return undefined
  if (/^[1-9]\d{0,8}$/.test(top)) return Number(top)
  throw new Refusal('bad_request', `"top" must be a whole number from 1 on, not "${top}".`)
}

function runOf({ id, source, project, person, startedAt, tokens, ...outlay }: db.RunRow): Run {
  const { spendUsd, subscriptionUsd, unpricedTokens } = rounded(outlay)
  const run: Run = { id, source, project, person, startedAt: startedAt.toISOString(), tokens, spendUsd }
  if (subscriptionUsd > 0) run.subscriptionUsd = subscriptionUsd
  if (unpricedTokens > 0) run.unpricedTokens = unpricedTokens
  return run
}

function planOf(plan: db.PlanRow): PlanCost {
  return { ...rounded(plan), startedAt: plan.startedAt.toISOString() }
}

/** The database has added doubles, which can leave noise in the last digits. */
function rounded<T extends Omit<Outlay, 'tokens'>>(it: T): T {
  return { ...it, spendUsd: addUsd(it.spendUsd, 0), subscriptionUsd: addUsd(it.subscriptionUsd, 0) }
}

function outlayOf(parts: Outlay[]): Outlay {
  return {
    tokens: sumOf(parts, (it) => it.tokens),
    spendUsd: usdOf(parts, (it) => it.spendUsd),
    subscriptionUsd: usdOf(parts, (it) => it.subscriptionUsd),
    unpricedTokens: sumOf(parts, (it) => it.unpricedTokens),
  }
}
