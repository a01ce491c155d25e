import type { Project } from '../../protocol/team/console.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Dated } from '../rows.ts'
import { personOf } from '../team/people.ts'

export interface LockedProject {
  id: string
  ledger: number
  clearedAt: Date | null
  subjects: string[]
}

export async function listProjects(sql: Queryable): Promise<Dated<Project>[]> {
  return sql`
    select id, name, ${personOf(sql, 'projects')} as person, rows, recorded_through as last_row_at, cleared_at
    from projects order by lower(name), created_at, id`
}

export async function setProjectName(sql: Queryable, id: string, name: string): Promise<boolean> {
  return (await sql`update projects set name = ${name}, is_renamed = true where id = ${id}`).count > 0
}

/** A Project's uploads and clears take turns at this lock. */
export async function lockProject(tx: Transaction, id: string): Promise<LockedProject> {
  const [project] = await tx<[LockedProject]>`
    select id, ledger, cleared_at, subjects from projects where id = ${id} for no key update`
  return project
}

export interface ProjectGrowth {
  rows: number
  damagedLines: number
  latestRow: Date | null
  /** All of them, if there are new ones. */
  subjects: string[] | null
}

export async function growProject(tx: Transaction, id: string, deviceId: string, growth: ProjectGrowth): Promise<void> {
  await Promise.all([
    tx`
      update projects set
        rows = rows + ${growth.rows}, damaged_lines = damaged_lines + ${growth.damagedLines},
        recorded_through = greatest(recorded_through, ${growth.latestRow}),
        subjects = coalesce(${growth.subjects}::text[], subjects)
      where id = ${id}`,
    tx`update devices set last_row_at = greatest(last_row_at, ${growth.latestRow}) where id = ${deviceId}`,
  ])
}
