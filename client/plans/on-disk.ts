// The file on this laptop that one file of a Plan came from.
import { readFile } from 'node:fs/promises'
import { basename, join, sep } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { normalized } from '../../protocol/normalized.ts'
import { canonicalPath } from '../read-file.ts'
import type { Target } from '../target.ts'
import { readMarkdown, readPlanFile } from './local-file.ts'
import { standardInput } from './local-plan.ts'

export interface FileOnDisk {
  realPath: string
  /** All of it, with its byte order mark and line ends. */
  text: string
  /** A lone file's front matter, with LF line ends. A revision's document does not hold that. */
  preface: string
  /** What follows the preface, as in a document's file. */
  source: string
}

/** `path` is that of a document's file. Returns undefined if a link named the target, so that there is no file. */
export async function readOnDisk({ binding, wldFile }: Target, path: string): Promise<FileOnDisk | undefined> {
  const root = wldFile ?? binding?.folder ?? binding?.file
  if (root === undefined || basename(root) === standardInput) return undefined
  const realPath = await canonicalPath(join(root, path))
  if (path && !realPath.startsWith(root + sep)) {
    throw new Failure('outside_plan', `${join(root, path)} is a link to a file outside the Plan's folder.`)
  }
  // This refuses what is not UTF-8, so the text below has every byte.
  const preface = path ? await readMarkdown(realPath).then(() => '') : (await readPlanFile(realPath)).preface
  const text = await readFile(realPath, 'utf8')
  return { realPath, text, preface, source: normalized(text).slice(preface.length) }
}
