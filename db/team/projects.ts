import { eq, sql as raw } from 'drizzle-orm'
import type { Project } from '../../protocol/team/console.ts'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Dated } from '../rows.ts'
import { people } from '../schema/team.ts'
import { projects } from '../schema/usage.ts'
import { renamedTo } from '../usage/projects.ts'
import { namedPerson } from './people.ts'

export function listProjects(sql: Queryable, onlyPersonId?: string): Promise<Dated<Project>[]> {
  const { id, name, source, rows, recordedThrough, clearedAt } = projects
  const person = { ...namedPerson, isRemoved: raw<boolean>`${people.removedAt} is not null` }
  return orm(sql)
    .select({ id, name, source, person, rows, lastRowAt: recordedThrough, clearedAt })
    .from(projects)
    .innerJoin(people, eq(people.id, projects.personId))
    .where(onlyPersonId ? eq(projects.personId, onlyPersonId) : undefined)
    .orderBy(raw`lower(${name})`, projects.createdAt, id)
}

/** Returns the ids in ascending order, which is the order in which Projects are locked. */
export async function projectsOfPerson(sql: Queryable, personId: string): Promise<string[]> {
  const { id } = projects
  const found = await orm(sql).select({ id }).from(projects).where(eq(projects.personId, personId)).orderBy(id)
  return found.map((project) => project.id)
}

export async function setProjectName(sql: Queryable, id: string, name: string): Promise<void> {
  await orm(sql)
    .update(projects)
    .set({ ...renamedTo(name), isRenamed: true })
    .where(eq(projects.id, id))
}
