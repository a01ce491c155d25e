import { Failure } from '../../protocol/errors.ts'
import { type FileRecord, findRecord } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath } from '../read-file.ts'

/** The one of several paths that stands for their Plan, with its record. It is the first if none of them is shared. */
export async function findNamed(
  context: ClientContext,
  paths: string[],
): Promise<{ path: string; record?: FileRecord; isAmbiguous: boolean }> {
  const found = await Promise.all(paths.map(async (path) => ({ path, record: await findRecord(context, path) })))
  const shared = found.filter(({ record }) => record)
  // A file of a group may also be shared on its own.
  const groups = shared.filter(({ record }) => record?.paths)
  const candidates = groups.length > 0 ? groups : shared
  const isAmbiguous = new Set(candidates.map(({ record }) => record?.file)).size > 1
  return { ...(candidates[0] ?? { path: paths[0] ?? '' }), isAmbiguous }
}

export function severalPlans(paths: string[], advice = 'Name one of them.'): Failure {
  return new Failure('several_plans', `${paths.join(', ')} are not shared as one Plan. ${advice}`)
}

/** The path or link that a command acts on, given a Plan's paths as they were shared. */
export async function onePlan(context: ClientContext, paths: string[]): Promise<string> {
  if (paths.length === 1) return paths[0] as string
  const { path, record } = await findNamed(context, paths)
  const realPaths = await Promise.all(paths.map(canonicalPath))
  if (!realPaths.every((it) => record?.paths?.includes(it))) throw severalPlans(paths)
  return path
}

/** How many of a command's first arguments name its Plan: one, or several files that were shared together. */
export async function countPaths(context: ClientContext, [first = '', ...rest]: string[]): Promise<number> {
  const paths = (await findRecord(context, first))?.paths ?? []
  let count = 1
  for (const argument of rest) {
    if (!paths.includes(await canonicalPath(argument))) break
    count++
  }
  return count
}
