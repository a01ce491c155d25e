import { join } from 'node:path'
import * as v from 'valibot'
import { Cursor } from '../agents/usage-source.ts'
import { readState, removeState, writeState } from '../client/state-file.ts'
import { digest } from '../protocol/hashes.ts'
import { Name } from '../protocol/team/names.ts'

/** The user's consent to send one journal. */
const Choice = v.object({
  folder: v.string(),
  /** The name that the user typed, or that the project had before the agent renamed its folder. */
  name: v.optional(Name),
  /** It identifies a journal that the agent renames before any of it is sent. */
  history: v.optional(v.string()),
})
export type Choice = v.InferOutput<typeof Choice>

const SelectionFile = v.object({ projects: v.array(Choice) })

/** What a laptop remembers about one folder of journals and one server, so that no choice carries over to another. */
export interface SourceState {
  /** Resolves to undefined until the user has been asked. */
  choices(): Promise<Choice[] | undefined>
  saveChoices(choices: Choice[]): Promise<void>
  cursor(folder: string): Promise<Cursor | undefined>
  saveCursor(folder: string, cursor: Cursor | undefined): Promise<void>
}

/** Each cursor has a file of its own, so that a running collector never overwrites a new choice. */
export function stateOnDisk(home: string, server: string, root: string): SourceState {
  const stateFolder = join(home, 'collector', digest(`${server} ${root}`))
  const selectionPath = join(stateFolder, 'selection.json')
  const cursorPath = (folder: string): string => join(stateFolder, 'places', `${digest(folder)}.json`)
  return {
    choices: async () => (await readState(selectionPath, SelectionFile))?.projects,
    saveChoices: (projects) => writeState(selectionPath, { server, root, projects }),
    // A lost cursor costs only time, because the server takes no row twice.
    cursor: (folder) => readState(cursorPath(folder), Cursor).catch(() => undefined),
    saveCursor: (folder, cursor) => (cursor ? writeState(cursorPath(folder), cursor) : removeState(cursorPath(folder))),
  }
}

/** Starts as the saved state, and keeps its own changes in memory. */
export function scratchState(saved: SourceState): SourceState {
  let choices: Choice[] | undefined
  const cursors = new Map<string, Cursor | undefined>()
  return {
    choices: async () => choices ?? saved.choices(),
    saveChoices: async (next) => {
      choices = next
    },
    cursor: async (folder) => (cursors.has(folder) ? cursors.get(folder) : saved.cursor(folder)),
    saveCursor: async (folder, cursor) => void cursors.set(folder, cursor),
  }
}
