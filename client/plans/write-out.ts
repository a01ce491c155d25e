import { mkdir, stat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { writeAtomically } from '../atomic-file.ts'
import { type Binding, saveRecord } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import type { Target } from '../target.ts'
import { contentHash, readPlanFile } from './local-file.ts'
import { knownBinding, newBinding } from './rebind.ts'
import type { ReviewState } from './review.ts'
import { basesOf, fetchMark } from './revisions.ts'

/** Writes the latest revision to `path`, and binds that file to the Plan. */
export async function writeOut(
  context: ClientContext,
  target: Target,
  { space, file }: ReviewState,
  path: string,
  overwrite = false,
): Promise<void> {
  const known = await knownBinding(context, target, path)
  const latest = { revision: space.latestRevision, contentHash: contentHash(file) }
  const existing = await hashOnDisk(path)
  if (existing !== latest.contentHash) {
    if (existing && !overwrite && !(known && (await isEarlierRevision(target, known, existing, latest.revision)))) {
      throw new Failure(
        'would_overwrite',
        `${path} holds text that the server does not have, and this would replace it. Give --out another file, or add --overwrite.`,
      )
    }
    try {
      await mkdir(dirname(path), { recursive: true })
      await writeAtomically(path, file.preface + file.body)
    } catch (error) {
      throw new Failure('unwritable_file', `Cannot write ${path}: ${messageOf(error)}`)
    }
  }
  await saveRecord(context, await newBinding(context, target, known, path, latest))
}

/** Whether the server has a file's text as the revision that the file is based on. */
async function isEarlierRevision(target: Target, binding: Binding, hash: string, latest: number): Promise<boolean> {
  for (const { revision } of basesOf(binding)) {
    if (revision < latest && (await fetchMark(target, revision)).contentHash === hash) return true
  }
  return false
}

/** Returns undefined if the file is missing or empty, so that nothing can be lost. */
async function hashOnDisk(path: string): Promise<string | undefined> {
  const status = await stat(path).catch(() => undefined)
  if (status && !status.isFile()) throw new Failure('not_a_file', `${path} is not a file. Give --out a file's path.`)
  return status?.size ? readPlanFile(path).then(contentHash, () => 'unreadable') : undefined
}
