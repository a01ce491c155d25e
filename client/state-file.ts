import { link, mkdir, readFile, rename } from 'node:fs/promises'
import { dirname } from 'node:path'
import * as v from 'valibot'
import { writeWhole } from '../db/whole-file.ts'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'

/** Undefined if there is no such file. A damaged one is never taken for a missing one: it may hold the only keys. */
export async function readState<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T | undefined> {
  try {
    return v.parse(schema, JSON.parse(await readFile(path, 'utf8')))
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    // A parser's message quotes the file.
    const cause = error instanceof SyntaxError || v.isValiError(error) ? 'it is damaged' : messageOf(error)
    throw new Failure('bad_state', `Cannot read ${path}: ${cause}. Restore it, or move it away to start afresh.`)
  }
}

/** Whole or not at all, flushed, and for this user's eyes only. */
export async function writeState(path: string, value: object): Promise<void> {
  await putState(path, value, rename)
}

/** As `writeState`, but false if the file exists: of two processes, one wins. */
export function createState(path: string, value: object): Promise<boolean> {
  return putState(path, value, link)
}

async function putState(path: string, value: object, put: typeof rename): Promise<boolean> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 })
    await writeWhole(path, `${JSON.stringify(value, null, 2)}\n`, 0o600, put)
    return true
  } catch (error) {
    if (hasCode(error, 'EEXIST') && (error as NodeJS.ErrnoException).syscall === 'link') return false
    throw new Failure('bad_state', `Cannot write ${path}: ${messageOf(error)}. Check PLANHOUSE_HOME.`)
  }
}
