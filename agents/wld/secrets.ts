// Reads the keys that wld keeps for the Plans that it has shared. Nothing here writes.
import { dirname, join } from 'node:path'
import * as v from 'valibot'
import { entryOf } from '../../protocol/maps.ts'
import { readJsonc } from '../jsonc.ts'
import { checkoutFolders, subfolders } from './plans.ts'

const secret = v.pipe(v.string(), v.regex(/^[\w-]{43}$/))
const WldSecrets = v.object({
  spaceId: v.string(),
  contentKey: secret,
  reviewerCapability: v.optional(secret),
  maintainerCapability: v.optional(secret),
})
export type WldSecrets = v.InferOutput<typeof WldSecrets>

export type FindWldSecrets = (file: string, spaceId: string) => WldSecrets | undefined

/** Searches every store that a version of wld would read for a file: the home's and the project's. Each is read once. */
export function wldSecretsIn(wldHome: string): FindWldSecrets {
  const internals = subfolders(join(wldHome, 'projects')).map((project) => join(project, 'internal'))
  const ofProjects = internals.flatMap((internal) => [internal, ...subfolders(internal)])
  const stores = new Map<string, WldSecrets[]>()
  return (file, spaceId) =>
    [wldHome, ...checkoutFolders(file).flatMap((internal) => [internal, dirname(internal)]), ...ofProjects]
      .flatMap((folder) => entryOf(stores, folder, () => readStore(folder)))
      .find((record) => record.spaceId === spaceId)
}

function readStore(folder: string): WldSecrets[] {
  const records = Object.values(readJsonc(join(folder, 'collaboration-secrets.json'))?.records ?? {})
  return records.filter((record) => v.is(WldSecrets, record))
}
