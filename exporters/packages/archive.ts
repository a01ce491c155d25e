import { hash } from 'node:crypto'
import { mkdir, readdir, readFile, realpath, stat, writeFile } from 'node:fs/promises'
import { dirname, join, sep } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { Failure } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'

/** A package, ready to run. */
export interface PackageContents {
  entry: string
  /** Each file is its path and its bytes in base64. They are sorted by path. */
  files: [string, string][]
}

const maxBytes = 32 * 1024 * 1024
// The compiled entry holds what it needs from node_modules. Dot files belong to the checkout, and may hold secrets.
const isLeftOut = (name: string): boolean => name === 'node_modules' || name.startsWith('.')

export function isInside(folder: string, path: string): boolean {
  return path.startsWith(folder + sep)
}

/** `root` is a real path. A link counts only if it leads to a file of the package. */
export async function readFiles(root: string): Promise<PackageContents['files']> {
  const files: PackageContents['files'] = []
  let bytes = 0
  const visit = async (folder: string): Promise<void> => {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      if (isLeftOut(entry.name)) continue
      const path = folder ? `${folder}/${entry.name}` : entry.name
      if (entry.isDirectory()) await visit(path)
      const real = await realpath(join(root, path)).catch(() => '')
      const stats = isInside(root, real) ? await stat(real) : undefined
      if (!stats?.isFile()) continue
      bytes += stats.size
      if (bytes > maxBytes) {
        throw new Failure('bad_package', `The package's own files are over the limit of ${formatBytes(maxBytes)}.`)
      }
      files.push([path, await readFile(real, 'base64')])
    }
  }
  await visit('')
  return files.sort(([a], [b]) => (a < b ? -1 : 1))
}

export function makeArchive(contents: PackageContents): { archive: Buffer; digest: string } {
  const text = JSON.stringify(contents)
  return { archive: gzipSync(text), digest: hash('sha256', text) }
}

/** Returns undefined unless the archive is the one that was approved. */
export function openArchive(archive: Buffer, digest: string): PackageContents | undefined {
  try {
    const bytes = gunzipSync(archive)
    return hash('sha256', bytes) === digest ? JSON.parse(bytes.toString()) : undefined
  } catch {
    return undefined
  }
}

export async function unpackInto(folder: string, { files }: PackageContents): Promise<void> {
  for (const [name, base64] of files) {
    const path = join(folder, name)
    if (!isInside(folder, path)) throw new Failure('package_changed', 'The package has a file outside its folder.')
    await mkdir(dirname(path), { recursive: true })
    await writeFile(path, base64, 'base64')
  }
}
