import { hash } from 'node:crypto'
import { lstat, mkdir, readFile, rm, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { isInside, unpackBundle } from '../../protocol/plans/bundle.ts'
import { fetchImage, imageName } from '../../protocol/plans/images.ts'
import { type PlanFile, toPlanFile } from '../../protocol/plans/plan-file.ts'
import { writeAtomically } from '../atomic-file.ts'
import { type Binding, saveRecord } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath } from '../read-file.ts'
import type { Target } from '../target.ts'
import { hashesOf } from './differences.ts'
import { contentHash, readMarkdown } from './local-file.ts'
import { knownBinding, newBinding } from './rebind.ts'
import { liesIn } from './repository.ts'
import type { ReviewState } from './review.ts'
import { basesOf, fetchPayload } from './revisions.ts'

// Each write waits for the disk twice, and waits that overlap take little longer than one.
const parallelWrites = 16

/**
 * Writes the latest revision to `out`, and binds that to the Plan. `out` is a file, or a folder for a Plan of several
 * files. Returns the paths of the images that lie outside it, and so were not written.
 */
export async function writeOut(
  context: ClientContext,
  target: Target,
  { space, file }: ReviewState,
  out: string,
  overwrite = false,
): Promise<string[]> {
  const { files, images } = unpackBundle(file.body)
  const isFolder = Boolean(files[0]?.path)
  const root = await canonicalPath(out)
  const group = isFolder && target.binding?.folder === root ? target.binding : undefined
  const known = group ?? (await knownBinding(context, target, out))
  await requireKind(out, isFolder)

  const fits = ({ path }: { path: string }): boolean => isFolder && isInside(path) && imageName.test(path)
  const entries = [
    ...files.map(({ path, text }) => ({
      path,
      hash: digest(file.preface + text),
      read: async () => file.preface + text,
    })),
    ...images.filter(fits).map((image) => ({ ...image, read: () => fetchImage(target, image) })),
  ]
  const bases = known ? await earlierFiles(target, known, space.latestRevision) : []
  const isOnServer = (path: string, existing: string): boolean =>
    bases.some(({ files, images }) => (files.get(path) ?? images.get(path)) === existing)

  // Nothing is written until all is checked and fetched.
  const writes = new Map<string, string | Uint8Array>()
  for (const { path, hash, read } of entries) {
    const existing = await hashOnDisk(root, path)
    if (existing === hash) continue
    if (existing && !overwrite && !isOnServer(path, existing)) {
      throw new Failure(
        'would_overwrite',
        `${join(out, path)} holds text that the server does not have, and this would replace it. Give --out another ${isFolder ? 'folder' : 'file'}, or add --overwrite.`,
      )
    }
    writes.set(join(root, path), await read())
  }
  // A file that the Plan has lost since would return with the next push.
  const lost = new Set<string>()
  for (const path of bases.flatMap(({ files }) => [...files.keys()])) {
    if (!isFolder || !path || entries.some((entry) => entry.path === path)) continue
    if (isOnServer(path, (await hashOnDisk(root, path)) ?? '')) lost.add(join(root, path))
  }
  try {
    for (const path of lost) await rm(path)
    await pLimit(parallelWrites).map(writes, async ([path, content]) => {
      await mkdir(dirname(path), { recursive: true })
      await writeAtomically(path, content)
    })
  } catch (error) {
    throw new Failure('unwritable_file', `Cannot write ${out}: ${messageOf(error)}`)
  }

  const latest = { revision: space.latestRevision, contentHash: contentHash(file) }
  const binding = await newBinding(context, target, known, group?.file ?? out, latest)
  const unwrittenImages = images.filter((image) => !fits(image))
  const kept = group?.paths?.filter((path) => !lost.has(path))
  const gained = files.map(({ path }) => join(root, path)).filter((path) => !kept?.some((it) => liesIn(it, path)))
  await saveRecord(context, { ...binding, unwrittenImages, paths: kept?.concat(gained), folder: group?.folder })
  return unwrittenImages.map(({ path }) => path)
}

async function requireKind(out: string, isFolder: boolean): Promise<void> {
  const status = await stat(out).catch(() => undefined)
  if (!status || (isFolder ? status.isDirectory() : status.isFile())) return
  const advice = isFolder
    ? "a folder, and this Plan has several files. Give --out a folder's"
    : "a file. Give --out a file's"
  throw new Failure('not_a_file', `${out} is not ${advice} path.`)
}

/** The files of the revisions that a binding's edits are based on, which the server therefore has. */
function earlierFiles(target: Target, binding: Binding, latest: number): Promise<ReturnType<typeof hashesOf>[]> {
  const fileOf = async (revision: number): Promise<PlanFile> => toPlanFile(await fetchPayload(target, revision))
  const earlier = basesOf(binding).filter(({ revision }) => revision < latest)
  return Promise.all(earlier.map(({ revision }) => fileOf(revision).then(hashesOf)))
}

/** Returns undefined if the file is missing or empty, so that nothing can be lost. A symlink on the way is refused. */
async function hashOnDisk(root: string, path: string): Promise<string | undefined> {
  const place = join(root, path)
  const status = await lstat(place).catch(() => undefined)
  if (path && ((await canonicalPath(place)) !== place || (status && !status.isFile()))) {
    throw new Failure('not_a_file', `${place} is a folder, or leads through a symlink. Give --out another folder.`)
  }
  if (!status?.size) return undefined
  const hashing = imageName.test(path)
    ? readFile(place).then((bytes) => hash('sha256', bytes))
    : readMarkdown(place).then(digest)
  return hashing.catch(() => 'unreadable')
}
