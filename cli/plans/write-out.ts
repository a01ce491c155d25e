import { mkdir, stat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { writeWhole } from '../../db/whole-file.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { printNote } from '../terminal.ts'
import { canonicalPath, saveRecord } from './bindings.ts'
import type { LatestRevision } from './fetch-review.ts'
import { contentHash, readPlanFile } from './local-file.ts'
import { knownBinding, newBinding } from './rebind.ts'
import { revisionHash } from './revision-hash.ts'
import type { Target } from './target.ts'

/** Writes the latest revision to `path`, and binds that file so that `pull` and `push` take it. */
export async function writeOut(
  target: Target,
  { space, file }: LatestRevision,
  path: string,
  overwrite: boolean,
): Promise<void> {
  const known = await knownBinding(target, path)
  const hash = contentHash(file)
  const existing = await hashOnDisk(path)
  const isOnServer = async (): Promise<boolean> =>
    known !== undefined &&
    known.revision < space.latestRevision &&
    existing === (await revisionHash(target, known.revision))
  if (existing && existing !== hash && !overwrite && !(await isOnServer())) {
    throw new Failure(
      'would_overwrite',
      `${path} holds text that the server does not have, and this would replace it. Give --out another file, or add --overwrite.`,
    )
  }
  if (existing !== hash) {
    await replace(await canonicalPath(path), file.preface + file.body).catch((error) => {
      throw new Failure('unwritable_file', `Cannot write ${path}: ${messageOf(error)}`)
    })
  }
  await saveRecord(await newBinding(target, known, path, { revision: space.latestRevision, contentHash: hash }))
  printNote(`Wrote revision ${space.latestRevision} to ${path}.`)
}

async function replace(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
  await writeWhole(path, text, (await stat(path).catch(() => undefined))?.mode)
}

/** Undefined if there is nothing to lose. */
async function hashOnDisk(path: string): Promise<string | undefined> {
  const status = await stat(path).catch(() => undefined)
  if (status && !status.isFile()) throw new Failure('not_a_file', `${path} is not a file. Give --out a file's path.`)
  return status?.size ? readPlanFile(path).then(contentHash, () => 'unreadable') : undefined
}
