import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import { readState, writeState } from '../../client/state-file.ts'
import { type Memory, Selection } from '../../collector/selection.ts'
import { Cursor } from '../../collector/tail.ts'
import { digest } from '../../protocol/hashes.ts'

const SelectionFile = v.object({ projects: Selection })

/**
 * Consent and places are kept for each server and `workflow-metrics` folder, so that no choice carries over to another
 * server. Each place has a file of its own, so that a running collector never overwrites a new choice.
 */
export function memoryOnDisk(home: string, server: string, root: string): Memory {
  const folder = join(home, 'collector', digest(`${server} ${root}`))
  const selectionPath = join(folder, 'selection.json')
  const cursorPath = (journal: string): string => join(folder, 'places', `${digest(journal)}.json`)
  return {
    selection: async () => (await readState(selectionPath, SelectionFile))?.projects,
    select: (projects) => writeState(selectionPath, { server, root, projects }),
    // A lost place costs only time: the server takes no row twice.
    cursor: (journal) => readState(cursorPath(journal), Cursor).catch(() => undefined),
    saveCursor: (journal, cursor) =>
      cursor ? writeState(cursorPath(journal), cursor) : rm(cursorPath(journal), { force: true }),
  }
}

/** Reads through to `lasting`, and keeps its own changes from it. */
export function scratchMemory(lasting: Memory): Memory {
  let choices: Awaited<ReturnType<Memory['selection']>>
  const cursors = new Map<string, Cursor | undefined>()
  return {
    selection: async () => choices ?? lasting.selection(),
    select: async (next) => {
      choices = next
    },
    cursor: async (journal) => (cursors.has(journal) ? cursors.get(journal) : lasting.cursor(journal)),
    saveCursor: async (journal, cursor) => void cursors.set(journal, cursor),
  }
}
