import { lstat, mkdir, readFile, rm, rmdir } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import type { SetupEdit } from '../../agents/setup/edit.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { writeAtomically } from '../atomic-file.ts'

export type Direction = 'add' | 'remove'

/** Returns the edits that would change their files. It throws if any file cannot be edited, before one is written. */
export async function neededEdits(edits: SetupEdit[], direction: Direction): Promise<SetupEdit[]> {
  const texts = await Promise.all(edits.map((edit) => edited(edit, direction)))
  return edits.filter((_, index) => texts[index]?.before !== texts[index]?.after)
}

/** Reads the file afresh, because a running agent may have written it while the user read the change. */
export async function applyEdit(edit: SetupEdit, direction: Direction): Promise<void> {
  const { path } = edit
  const { before, after } = await edited(edit, direction)
  try {
    // A link into someone's dotfiles stays, and its target is emptied.
    if (after === '' && !(await lstat(path)).isSymbolicLink()) {
      await rm(path, { force: true })
      // The skill's folder goes with it, unless the user has put something else there.
      if (basename(dirname(path)) === 'planhouse') await rmdir(dirname(path)).catch(() => {})
      return
    }
    await mkdir(dirname(path), { recursive: true })
    await writeAtomically(path, after || (path.endsWith('.json') ? '{}\n' : ''), before ? undefined : 0o600)
  } catch (error) {
    throw new Failure('bad_config', `Cannot write ${path}: ${messageOf(error)}`)
  }
}

/** The file keeps its line ends and its byte order mark. */
async function edited(edit: SetupEdit, direction: Direction): Promise<{ before: string; after: string }> {
  const before = await readText(edit.path)
  const plain = before.replace(/^\ufeff/, '').replaceAll('\r\n', '\n')
  const text = edit[direction](plain)
  if (text === plain) return { before, after: before }
  const mark = text && before.startsWith('\ufeff') ? '\ufeff' : ''
  return { before, after: mark + (before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text) }
}

async function readText(path: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await readFile(path))
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return ''
    const cause = hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA') ? 'it is not saved as UTF-8.' : messageOf(error)
    throw new Failure('bad_config', `Cannot read ${path}: ${cause}`)
  }
}
