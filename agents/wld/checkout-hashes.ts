// Some releases of wld record only a hash of a checkout's path. So the checkouts in a folder are hashed to find it.
import { hash } from 'node:crypto'
import { type Dirent, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { entryOf } from '../../protocol/maps.ts'

const maxDepth = 4

// A checkout exists before its journal does, so one search gives the answer for good.
const searches = new Map<string, { found: Set<string>; asked: Set<string> }>()

export function hasCheckout(folder: string, rootHash: string): boolean {
  const { found, asked } = entryOf(searches, folder, () => ({ found: new Set<string>(), asked: new Set<string>() }))
  if (!found.has(rootHash) && !asked.has(rootHash)) {
    for (const path of foldersIn(folder, maxDepth)) found.add(hash('sha256', path))
  }
  asked.add(rootHash)
  return found.has(rootHash)
}

/** Lists the folder and those in it, but does not look into a checkout. */
function foldersIn(folder: string, depth: number): string[] {
  const entries = depth > 0 ? entriesOf(folder) : []
  if (depth < maxDepth && entries.some(({ name }) => name === '.git')) return [folder]
  const inner = entries.filter((it) => it.isDirectory() && !it.name.startsWith('.') && it.name !== 'node_modules')
  return [folder].concat(inner.flatMap(({ name }) => foldersIn(join(folder, name), depth - 1)))
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    return []
  }
}
