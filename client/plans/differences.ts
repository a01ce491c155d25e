// Whether the files on a laptop are exactly a revision.
import { basename } from 'node:path'
import { digest } from '../../protocol/hashes.ts'
import { unpackBundle } from '../../protocol/plans/bundle.ts'
import type { PlanFile } from '../../protocol/plans/plan-file.ts'
import { imagePathsOf } from '../../protocol/review/plan-document.ts'
import type { Binding } from '../bindings.ts'
import { type LocalPlan, readLocalPlan, standardInput } from './local-plan.ts'

export interface Difference {
  path: string
  /** `missing` if only the revision has it, and `added` if only the laptop does. */
  how: 'changed' | 'missing' | 'added'
  isImage: boolean
}

/** Empty if the files and their images are exactly the revision, but for line ends and a byte order mark. */
export function differencesFrom(local: LocalPlan, revision: PlanFile): Difference[] {
  const [ours, theirs] = [hashesOf(local.file), hashesOf(revision)]
  return (['files', 'images'] as const).flatMap((kind) =>
    [...new Set([...ours[kind].keys(), ...theirs[kind].keys()])].flatMap((path): Difference[] => {
      const [here, there] = [ours[kind].get(path), theirs[kind].get(path)]
      if (here === there) return []
      const name = path || (here ? local.contents.files[0] : undefined) || "The Plan's one file"
      return [{ path: name, how: !here ? 'missing' : !there ? 'added' : 'changed', isImage: kind === 'images' }]
    }),
  )
}

export function describeDifference({ path, how }: Difference): string {
  const faults = { changed: 'differs from', missing: 'is missing here, and is part of', added: 'is not part of' }
  return `${path} ${faults[how]} the latest revision.`
}

/** The hash of each file, and of each image that the text shows, by its path. A lone file's path is empty. */
export function hashesOf({ preface, body }: PlanFile): Record<'files' | 'images', Map<string, string>> {
  const { files, images } = unpackBundle(body)
  const shown = new Set(images.length > 0 ? imagePathsOf(files) : [])
  return {
    files: new Map(files.map(({ path, text }) => [path, digest(preface + text)])),
    images: new Map(images.filter(({ path }) => shown.has(path)).map(({ path, hash }) => [path, hash])),
  }
}

/** Whether a binding's files differ from a revision. Undefined for a Plan that came from standard input. */
export async function bindingDiffers(binding: Binding, revision: PlanFile): Promise<boolean | undefined> {
  if (basename(binding.file) === standardInput) return undefined
  const local = await readLocalPlan(binding.paths ?? [binding.file], binding).catch(() => undefined)
  if (!local) return true
  // wld and version 0.1 send no images, and a verdict on their revisions is one on the text.
  const holdsImages = unpackBundle(revision.body).images.length > 0
  return differencesFrom(local, revision).some(({ isImage }) => holdsImages || !isImage)
}
