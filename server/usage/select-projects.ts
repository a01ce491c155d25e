import type { ProjectRow } from '../../db/usage/projects.ts'
import { Refusal } from '../../protocol/errors.ts'
import { type Named, type ReportQuery, repositoryKey } from '../../protocol/usage/report.ts'
import { sourceNames } from '../../protocol/usage/uploads.ts'
import { isCalled } from '../team/names.ts'

type Selectable = Pick<ProjectRow, 'id' | 'name' | 'formerNames' | 'personId' | 'source'>

/** Applies a report's filters. It refuses a name or id that nothing has, because an empty report would mislead. */
export function selectProjects<T extends Selectable>(projects: T[], people: Named[], query: ReportQuery): T[] {
  const { project: texts = [], person } = query
  const named = new Set(texts.flatMap((text) => requireProjects(projects, text)))
  const personIds = new Set(people.filter((it) => person === undefined || isCalled(it, person)).map(({ id }) => id))
  if (person !== undefined && personIds.size === 0) throw new Refusal('not_found', `There is no person "${person}".`)
  const source = query.source === undefined ? undefined : checkedSource(query.source)
  return projects
    .filter((project) => (texts.length === 0 || named.has(project)) && personIds.has(project.personId))
    .filter((project) => project.source === (source ?? project.source))
}

export function checkedSource(text: string): string {
  const source = sourceNames.find((name) => name === text.trim().toLowerCase())
  if (!source) throw new Refusal('bad_request', `The source must be one of ${sourceNames.join(', ')}, not "${text}".`)
  return source
}

function requireProjects<T extends Selectable>(projects: T[], text: string): T[] {
  const found = projectsCalled(projects, text)
  if (found.length === 0) throw new Refusal('not_found', `There is no project "${text}".`)
  return found
}

/** A former name counts only while no Project has it as its present name. */
export function projectsCalled<T extends Selectable>(projects: T[], text: string): T[] {
  const present = projects.filter(
    (project) => isCalled(project, text) || repositoryKey(project.name) === repositoryKey(text),
  )
  if (present.length > 0) return present
  return projects.filter(({ id, formerNames }) => formerNames.some((name) => isCalled({ id, name }, text)))
}
