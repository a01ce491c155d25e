import { stat } from 'node:fs/promises'
import { writeFile } from 'atomically'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { printNote } from '../terminal.ts'
import { type Binding, canonicalPath, findRecord, saveRecord } from './bindings.ts'
import type { LatestRevision } from './fetch-review.ts'
import { contentHash, readPlanFile } from './local-file.ts'
import type { Target } from './target.ts'

/** Writes the latest revision to `path`, and binds that file so that `pull` and `push` take it. */
export async function writeOut(
  target: Target,
  { space, file }: LatestRevision,
  path: string,
  force: boolean,
): Promise<void> {
  const { server, spaceId, key } = target.link
  const record = await findRecord(path)
  const known = record?.state === 'shared' && record.spaceId === spaceId ? record : undefined
  if (record && !known) {
    throw new Failure('already_shared', `${path} is shared as another Plan. Unshare it, or give --out another file.`)
  }
  const hash = contentHash(file)
  const existing = await hashOnDisk(path)
  if (existing && existing !== hash && existing !== known?.contentHash && !force) {
    throw new Failure(
      'would_overwrite',
      `${path} holds text that this would replace. Give --out another file, or add --force.`,
    )
  }
  if (existing !== hash) {
    await writeFile(path, file.preface + file.body, { timeout: 0 }).catch((error) => {
      throw new Failure('unwritable_file', `Cannot write ${path}: ${messageOf(error)}`)
    })
  }
  const secrets = target.binding ?? (await secretsOf(target, known))
  const state = {
    format: 1,
    state: 'shared',
    server,
    spaceId,
    key,
    revision: space.latestRevision,
    contentHash: hash,
  } as const
  await saveRecord({ ...secrets, ...state, file: await canonicalPath(path) })
  printNote(`Wrote revision ${space.latestRevision} to ${path}.`)
}

/** Undefined if there is nothing to lose. */
async function hashOnDisk(path: string): Promise<string | undefined> {
  const status = await stat(path).catch(() => undefined)
  if (status && !status.isFile()) throw new Failure('not_a_file', `${path} is not a file. Give --out a file's path.`)
  return status?.size ? readPlanFile(path).then(contentHash, () => 'unreadable') : undefined
}

/** The link as a binding keeps it. A reviewer link never takes the place of what the file already has. */
async function secretsOf({ client, link }: Target, known: Binding | undefined): Promise<Partial<Binding>> {
  const scope = await client.links().then(
    ({ links, linkId }) => links.find(({ id }) => id === linkId)?.scope,
    // A stock Plan Server has no route that tells, and will refuse a push if it must.
    (error) => (hasCode(error, 'not_found', 'not_a_plan_server') ? undefined : Promise.reject(error)),
  )
  if (scope !== 'maintainer' && known?.maintainerCapability) return known
  return { ...known, [scope === 'reviewer' ? 'reviewerCapability' : 'maintainerCapability']: link.capability }
}
