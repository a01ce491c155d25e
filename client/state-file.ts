import { hash, randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { link, mkdir, readdir, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import * as v from 'valibot'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { flushFolderOf, writeAtomically } from './atomic-file.ts'

/** A file name that stands for any text, such as a path. */
export function nameFor(text: string): string {
  return hash('sha256', text).slice(0, 32)
}

/** The file in a folder that holds the state for this key. */
export function statePath(folder: string, key: string): string {
  return join(folder, `${nameFor(key)}.json`)
}

/** Returns undefined if there is no such file. A damaged file is an error, because it may hold the only keys. */
export async function readState<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T | undefined> {
  try {
    // `list` reads a thousand small files, and the asynchronous call takes ten times as long for each.
    return v.parse(schema, JSON.parse(readFileSync(path, 'utf8')))
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    // A parser's message is not shown, because it quotes the file.
    const cause = error instanceof SyntaxError || v.isValiError(error) ? 'it is damaged' : messageOf(error)
    throw new Failure('bad_state', `Cannot read ${path}: ${cause}. Restore it, or move it away to start afresh.`)
  }
}

/** Reads the files of a folder whose names start with `prefix`, and passes over those that do not fit the schema. */
export async function readStates<T>(folder: string, schema: v.GenericSchema<unknown, T>, prefix = ''): Promise<T[]> {
  const states: T[] = []
  for (const name of await readdir(folder).catch(() => [])) {
    if (!name.startsWith(prefix) || !name.endsWith('.json')) continue
    const state = await readState(join(folder, name), schema).catch(() => undefined)
    if (state) states.push(state)
  }
  return states
}

/** Writes a JSON file atomically, so that only this user can read it. */
export async function writeState(path: string, value: object): Promise<void> {
  await saving(path, () => writeJson(path, value))
}

/** Like `writeState`, but returns false if the file exists. Of two processes that race, exactly one gets true. */
export function createState(path: string, value: object): Promise<boolean> {
  const draft = `${path}.${randomUUID()}`
  return saving(path, async () => {
    await writeJson(draft, value)
    try {
      await link(draft, path)
      await flushFolderOf(path)
      return true
    } catch (error) {
      if (hasCode(error, 'EEXIST')) return false
      throw error
    } finally {
      await rm(draft)
    }
  })
}

export function removeState(path: string): Promise<void> {
  return saving(path, () => rm(path, { force: true, recursive: true }))
}

/** Nobody reads a longer file by eye, and indenting it would slow down every command that loads it. */
const maxIndentedLength = 100_000

async function writeJson(path: string, value: object): Promise<void> {
  const compact = JSON.stringify(value)
  const text = compact.length > maxIndentedLength ? compact : JSON.stringify(value, null, 2)
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  await writeAtomically(path, `${text}\n`, 0o600)
}

function saving<T>(path: string, change: () => Promise<T>): Promise<T> {
  return change().catch((error) => {
    // A system error's message ends with the call and the path of the temporary file.
    const cause = messageOf(error).replace(/, \w+( '.*)?$/, '')
    throw new Failure('bad_state', `Cannot write ${path}: ${cause}. Check PLANHOUSE_HOME.`)
  })
}
