import { resolve } from 'node:path'
import { realPathOf } from '../../agents/paths.ts'
import type { LaptopProject } from '../../collector/source.ts'
import { Failure } from '../../protocol/errors.ts'
import { labelOf, labelsOf, longNameOf } from './wording.ts'

/** Finds the projects of one checkout, at most one for each source, by name, path, folder or label. */
export function findCheckout(text: string, projects: LaptopProject[], hint = ''): LaptopProject[] {
  const path = realPathOf(resolve(text))
  const named = projects.filter((it) => it.name === text || it.folder === text)
  const found =
    named.length > 0 ? named : projects.filter((it) => it.checkout === path || isLabelOf(it, text, projects))
  if (found.length === 0) {
    const labels = labelsOf(projects, projects) || 'none'
    throw new Failure('no_such_project', `No project is called "${text}". Choose from: ${labels}.${hint}`)
  }
  const paths = new Set(found.flatMap(({ checkout }) => checkout ?? []))
  if (paths.size > 1 || new Set(found.map(({ source }) => source)).size < found.length)
    throw ambiguous(text, found, projects)
  return found
}

export function findProject(text: string, projects: LaptopProject[]): LaptopProject {
  const found = findCheckout(text, projects)
  if (found.length > 1) throw ambiguous(text, found, projects)
  return found[0] as LaptopProject
}

function ambiguous(text: string, found: LaptopProject[], all: LaptopProject[]): Failure {
  const hint = found.some(({ checkout }) => checkout) ? ' A path, or --source, tells them apart.' : ''
  return new Failure(
    'no_such_project',
    `Several projects are called "${text}". Choose from: ${labelsOf(found, all)}.${hint}`,
  )
}

/** Of a hash it takes at least four digits after the whole name, so that a typing slip cannot select another project. */
function isLabelOf(project: LaptopProject, text: string, all: LaptopProject[]): boolean {
  const { ownName, checkout } = project
  if (checkout) return text === labelOf(project, all)
  return ownName !== undefined && text.length > ownName.length + 4 && longNameOf(project).startsWith(text)
}
