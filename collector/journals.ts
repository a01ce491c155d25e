import { existsSync, readdirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'

/** One project's folder under `workflow-metrics`. */
export interface Journal {
  path: string
  /** The folder's name. An old-style one spells a path, so it never leaves the laptop. */
  folder: string
  /** What a current-style name says of the checkout. */
  checkout?: { name: string; cwdHash: string }
}

export const rowsFile = 'metrics.jsonl'

const currentName = /^([\w-]{1,40})-([0-9a-f]{64})$/
const stagingName = /\.adopting-[0-9a-f-]{36}$/

/** The journals in a `workflow-metrics` folder, by name. There are none until RunWield first records. */
export function findJournals(root: string): Journal[] {
  return namesIn(root)
    .filter((folder) => !stagingName.test(folder))
    .sort()
    .map((folder) => journalAt(join(root, folder)))
    .filter(isJournal)
}

export function journalAt(path: string): Journal {
  const folder = basename(path)
  const [, name, cwdHash] = currentName.exec(folder) ?? []
  return { path, folder, ...(name && cwdHash && { checkout: { name, cwdHash } }) }
}

function isJournal({ path, folder, checkout }: Journal): boolean {
  // A folder with a journal's name stays listed even if it cannot be entered, so that it gets reported.
  if (checkout || /^--.*--$/.test(folder)) return true
  return existsSync(join(path, rowsFile))
}

function namesIn(root: string): string[] {
  try {
    return readdirSync(root)
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return []
    throw new Failure('unreadable_journal', `Cannot list the journals in ${root}: ${messageOf(error)}`)
  }
}

/** Changes when a row is added or one of the files beside the rows is replaced. It costs two `stat` calls. */
export function stampOf({ path }: Journal): string {
  try {
    return [path, join(path, rowsFile)]
      .map((it) => statSync(it, { throwIfNoEntry: false }))
      .map((stats) => `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`)
      .join()
  } catch (error) {
    return messageOf(error)
  }
}
