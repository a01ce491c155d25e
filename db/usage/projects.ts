import { and, eq, getTableColumns, inArray, or, sql as raw, type SQL } from 'drizzle-orm'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { projects } from '../schema/usage.ts'

export type ProjectRow = typeof projects.$inferSelect

/** It writes nothing, and works on a database of any version or of another program. */
export async function holdsUsage(sql: Queryable): Promise<boolean> {
  const hasTable = (await sql`select where to_regclass('usage_blocks') is not null`).count > 0
  return hasTable && (await sql`select from usage_blocks limit 1`).count > 0
}

/** A Project's uploads and clears take turns at this lock. */
export async function lockProject(tx: Transaction, id: string): Promise<ProjectRow> {
  return (await orm(tx).select().from(projects).where(eq(projects.id, id)).for('no key update'))[0] as ProjectRow
}

/** The columns to set when a Project gets another name. */
export function renamedTo(name: string): { name: string; formerNames: SQL } {
  return { name, formerNames: raw`array_remove(${projects.formerNames}, ${projects.name}) || ${projects.name}` }
}

const lastBlock = raw<number>`(select coalesce(max(id), 0) from usage_blocks where generation = projects.generation)`

export type ProjectGeneration = Pick<ProjectRow, 'id' | 'generation'>

/** The Projects whose sums are of another version, or lack some of their rows. */
export function findOutdatedProjects(sql: Queryable, version: string): Promise<ProjectGeneration[]> {
  const { id, generation, sumsVersion, summedThroughBlock } = projects
  const isOutdated = or(raw`${sumsVersion} is distinct from ${version}`, raw`${summedThroughBlock} < ${lastBlock}`)
  return orm(sql).select({ id, generation }).from(projects).where(isOutdated)
}

/** Locks one Project and, of these generations, the uncleared ones of that person, all in the order of their ids. */
export function lockOwnGenerations(
  tx: Transaction,
  { personId, projectId }: { personId: string; projectId: string | undefined },
  generations: number[],
): Promise<ProjectGeneration[]> {
  const { id, generation } = projects
  const areWanted = or(inArray(generation, generations), projectId ? eq(id, projectId) : undefined)
  const areOwn = and(eq(projects.personId, personId), areWanted)
  return orm(tx).select({ id, generation }).from(projects).where(areOwn).orderBy(id).for('no key update')
}

const isUncleared = ({ id, generation }: ProjectGeneration) =>
  and(eq(projects.id, id), eq(projects.generation, generation))

export type SummedProject = ProjectRow & { lastBlock: number }

const sumsLock = 0x73756d73
const pricesLock = 0x70726963

/** Waits for all summing that is under way, which may have read the old prices, and lets none begin meanwhile. */
export async function lockOutSumming(tx: Transaction): Promise<void> {
  await tx`select pg_advisory_xact_lock(${pricesLock}, 0)`
}

/**
 * Takes the right to change a generation's sums. It is not the Project's lock, so uploads go on during a rebuild. It never
 * waits, so it needs no place in the order of locks.
 */
export async function tryLockSums(
  tx: Transaction,
  project: ProjectGeneration,
): Promise<SummedProject | 'busy' | 'cleared'> {
  // While a table grows fast, the planner still takes it for tiny, and would scan all of it for each lookup.
  const [{ isLocked }] = await tx<[{ isLocked: boolean }]>`
    select pg_try_advisory_xact_lock_shared(${pricesLock}, 0) and pg_try_advisory_xact_lock(${sumsLock}, ${project.generation}) as is_locked,
      set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`
  if (!isLocked) return 'busy'
  const columns = { ...getTableColumns(projects), lastBlock }
  return (await orm(tx).select(columns).from(projects).where(isUncleared(project)))[0] ?? 'cleared'
}

export async function waitForSumming(sql: Queryable, generation: number): Promise<void> {
  await sql`select pg_advisory_xact_lock(${sumsLock}, ${generation})`
}

/** How far a Project's rows are summed, and what is known of them as a whole. */
export type SummingState = Pick<
  ProjectRow,
  'sumsVersion' | 'summedThroughBlock' | 'rows' | 'damagedLines' | 'recordedFrom' | 'recordedThrough'
>

/** Changes nothing if the Project was cleared meanwhile. */
export async function saveSummingState(
  tx: Transaction,
  project: ProjectGeneration,
  state: SummingState,
): Promise<void> {
  await orm(tx).update(projects).set(state).where(isUncleared(project))
}
