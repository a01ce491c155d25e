// Reads the keys that wld keeps for the Plans that it has shared. Nothing here writes.
import { dirname, join } from 'node:path'
import * as v from 'valibot'
import { readJsonc } from '../jsonc.ts'
import { checkoutFolders, subfolders } from './plans.ts'

const WldSecrets = v.object({
  spaceId: v.string(),
  contentKey: v.string(),
  reviewerCapability: v.optional(v.string()),
  maintainerCapability: v.optional(v.string()),
})
export type WldSecrets = v.InferOutput<typeof WldSecrets>

/** The secrets in every store that a version of wld would read for this file: the home's and the project's. */
export function readWldSecrets(wldHome: string, file: string): WldSecrets[] {
  const internals = subfolders(join(wldHome, 'projects')).map((project) => join(project, 'internal'))
  const folders = [
    wldHome,
    ...checkoutFolders(file).flatMap((internal) => [internal, dirname(internal)]),
    ...internals.flatMap((internal) => [internal, ...subfolders(internal)]),
  ]
  return [...new Set(folders)].flatMap((folder) => {
    const records = Object.values(readJsonc(join(folder, 'collaboration-secrets.json'))?.records ?? {})
    return records.filter((record) => v.is(WldSecrets, record))
  })
}
