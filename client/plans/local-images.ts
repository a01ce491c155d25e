import { hash } from 'node:crypto'
import { readFile, realpath, stat } from 'node:fs/promises'
import { Failure } from '../../protocol/errors.ts'
import {
  fitsMarker,
  type ImageEntry,
  inReadingOrder,
  mayShowImages,
  type TextFile,
} from '../../protocol/plans/bundle.ts'
import { imageName, imageTypeOf } from '../../protocol/plans/images.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { LeftOut, PlanBoundary, Reason } from './boundary.ts'

export const maxImageBytes = 25 * 1024 * 1024
const maxTotalBytes = 100 * 1024 * 1024
// Each image is a write, and a server takes 600 a minute from one address by default.
const maxImages = 500

export interface LocalImage extends ImageEntry {
  /** Undefined for an image that only the server has. */
  bytes?: Buffer<ArrayBuffer>
}

/** Reads the images that a Plan's files show. One of `unwritten` stands in for a file that cannot go. */
export async function readImages(
  files: TextFile[],
  boundary: PlanBoundary,
  unwritten: ImageEntry[] = [],
): Promise<{ images: LocalImage[]; leftOut: LeftOut[] }> {
  const [images, leftOut]: [LocalImage[], LeftOut[]] = [[], []]
  const paths = files.some(mayShowImages)
    ? (await import('../../protocol/review/plan-document.ts')).imagePathsOf(files)
    : []
  let total = 0
  for (const path of paths) {
    const read = await readImage(path, boundary).catch(() => 'missing' as const)
    if (typeof read === 'string') {
      const standIn = unwritten.find((image) => image.path === path)
      if (standIn) images.push(standIn)
      else leftOut.push({ path, reason: read })
      continue
    }
    images.push({ path, hash: hash('sha256', read), size: read.length, bytes: read })
    total += read.length
    if (images.length > maxImages || total > maxTotalBytes) {
      const limit = `${maxImages} images, of ${formatBytes(maxTotalBytes)} in all`
      throw new Failure('too_large', `A Plan may show ${limit}, and this one has more. Share it in parts.`)
    }
  }
  return { images: images.sort(inReadingOrder), leftOut }
}

/** An SVG image is text, such as a diagram's labels or a recorded terminal. Pictures that it embeds are not. */
export function textOfImage({ path, bytes }: LocalImage): TextFile[] {
  if (!bytes || imageTypeOf(bytes) !== 'image/svg+xml') return []
  return [{ path, text: bytes.toString().replace(/;base64,[\w+/=]+/g, '') }]
}

async function readImage(path: string, boundary: PlanBoundary): Promise<Buffer<ArrayBuffer> | Reason> {
  if (!fitsMarker(path)) return 'bad_name'
  const realPath = await realpath(boundary.locate(path))
  const reason = await boundary.judge(realPath)
  if (reason) return reason
  const status = await stat(realPath)
  if (!status.isFile() || !imageName.test(realPath)) return 'not_an_image'
  if (status.size > maxImageBytes) return 'too_large'
  const bytes = await readFile(realPath)
  return imageTypeOf(bytes) ? bytes : 'not_an_image'
}
