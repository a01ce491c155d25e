// Reads wld's own records of the Plans that it has shared. Nothing here writes.
import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { type Fields, optionalText } from '../fields.ts'
import { readJsonc } from '../jsonc.ts'
import { primaryOf } from '../paths.ts'

/** What wld has recorded of the space that it shared a Plan as. */
export interface WldBinding {
  server?: string
  spaceId?: string
}

const recordName = 'plan.wld.json'

/**
 * Finds wld's binding for a Plan file, given by its real path. Each version of wld keeps it in another place, and
 * leaves the older places as they were. So the newest record that exists decides, even if it says "not shared".
 */
export function findWldBinding(wldHome: string, file: string, frontMatter: Fields): WldBinding | undefined {
  const planId = optionalText(frontMatter.planId)
  const projects = subfolders(join(wldHome, 'projects'))
  const newestFirst = [
    () => statesBeside(file),
    () => (planId ? projects.flatMap((project) => statesInProject(project, planId)) : []),
    () => (planId ? controllerStates([...checkoutFolders(file), ...projects.flatMap(legacyFolders)], planId) : []),
  ]
  for (const findStates of newestFirst) {
    const states = findStates()
    if (states.length > 0) return states.map(bindingIn).find(Boolean)
  }
  return bindingIn(frontMatter)
}

/** The files that may be wld's Plans: those in its home, then those of the checkout that holds `folder`. */
export function findWldPlanFiles(wldHome: string, folder: string): string[] {
  const inHome = subfolders(join(wldHome, 'projects')).flatMap((project) => withDescendants(join(project, 'plans')))
  const inCheckout = checkoutFolders(join(folder, '.wld'))
    .flatMap((internal) => withDescendants(join(internal, '..', '..', 'docs', 'plans')))
    .flatMap((plans) => (existsSync(plans) ? readdirSync(plans).map((name) => join(plans, name)) : []))
  return [...inHome.map((plan) => join(plan, 'context.md')), ...inCheckout].filter((file) => file.endsWith('.md'))
}

function bindingIn(state: Fields): WldBinding | undefined {
  if (!state.collaborationSpaceId && state.collaborationState !== 'remote_canonical') return undefined
  return { server: optionalText(state.collaborationServerUrl), spaceId: optionalText(state.collaborationSpaceId) }
}

/** The newest wld keeps a Plan as `context.md`, with its record beside it. */
function statesBeside(file: string): Fields[] {
  const record = basename(file) === 'context.md' && readJsonc(join(dirname(file), recordName))
  return record ? [Object(record.controller)] : []
}

/** A file in the checkout may be a copy of such a Plan, which its `planId` shows. */
function statesInProject(project: string, planId: string): Fields[] {
  return withDescendants(join(project, 'plans')).flatMap((folder) => {
    try {
      const record = readJsonc(join(folder, recordName))
      return record?.planId === planId ? [Object(record.controller)] : []
    } catch {
      // The damaged record of another Plan must not stop this one.
      return []
    }
  })
}

/** wld 0.14 keeps a record for each `planId`. */
function controllerStates(folders: string[], planId: string): Fields[] {
  return folders.flatMap((folder) => {
    const path = join(folder, 'controller', 'plans', `${encodeURIComponent(planId)}.json`)
    return existsSync(path) ? [Object(readJsonc(path)?.state)] : []
  })
}

/** The folders in which wld 0.14 may keep its records for a file: above it, and in the primary checkout. */
export function checkoutFolders(path: string): string[] {
  const folder = dirname(path)
  const primary = primaryOf(folder)
  const own = join(primary ?? folder, '.wld', 'internal')
  if (primary) return [own]
  return folder === path ? [] : [own, ...checkoutFolders(folder)]
}

/** The newest wld moves those records to `internal/legacy/<repository>/<owner>/`. */
function legacyFolders(project: string): string[] {
  return subfolders(join(project, 'internal', 'legacy')).flatMap(subfolders)
}

export function subfolders(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name))
}

function withDescendants(folder: string): string[] {
  return [folder, ...subfolders(folder).flatMap(withDescendants)]
}
