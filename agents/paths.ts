import { readFileSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'

/** Whether a path is the folder or lies in it, at any depth. Both are absolute and normalised. */
export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}

/** Resolves the links in as much of the path as still exists. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path)
  } catch {
    return path === dirname(path) ? path : join(realPathOf(dirname(path)), basename(path))
  }
}

/**
 * Gives the primary checkout, or undefined unless the folder is the top of a working tree. It reads a worktree's pointer
 * file itself, because starting git for hundreds of directories would take longer than reading all their transcripts.
 */
export function primaryOf(tree: string): string | undefined {
  try {
    const marker = join(tree, '.git')
    if (!statSync(marker).isFile()) return tree
    const gitDir = resolve(tree, readFileSync(marker, 'utf8').replace('gitdir:', '').trim())
    // A worktree's folder lies in `worktrees` of the common one. A submodule's does not, and is its own checkout.
    if (basename(dirname(gitDir)) !== 'worktrees') return tree
    const common = realPathOf(dirname(dirname(gitDir)))
    // A bare repository has no working tree, unless it is hidden in a folder of worktrees.
    return basename(common).startsWith('.') ? dirname(common) : common.replace(/\.git$/, '')
  } catch {
    return undefined
  }
}
