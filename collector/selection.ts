// Which projects may be sent, and under which names. Only the user adds to it, never a file among the journals.
import * as v from 'valibot'
import { digest } from '../protocol/hashes.ts'
import { Name } from '../protocol/team/names.ts'
import type { Journal } from './journals.ts'
import { type Cursor, historyOf } from './tail.ts'

const Choice = v.object({
  folder: v.string(),
  /** As the user confirmed it, for a folder whose own name may not leave. */
  name: v.optional(Name),
  /** By which to know an old-style journal after RunWield renames it. */
  history: v.optional(v.string()),
})
export type Choice = v.InferOutput<typeof Choice>

export const Selection = v.array(Choice)

/** What a laptop remembers about one `workflow-metrics` folder and one server. */
export interface Memory {
  /** Undefined until the user has been asked. */
  selection(): Promise<Choice[] | undefined>
  select(choices: Choice[]): Promise<void>
  cursor(folder: string): Promise<Cursor | undefined>
  saveCursor(folder: string, cursor: Cursor | undefined): Promise<void>
}

export interface Project extends Journal {
  name: string
  choice: Choice | undefined
}

export function toProject(journal: Journal, choice: Choice | undefined): Project {
  const name = choice?.name ?? journal.checkout?.name ?? `project-${digest(journal.folder).slice(0, 6)}`
  return { ...journal, name, choice }
}

export async function choose(journal: Journal, name?: string): Promise<Choice> {
  return { folder: journal.folder, name, history: journal.checkout ? undefined : await knownHistoryOf(journal) }
}

/** Each journal with its name and the user's choice, which follows a journal that RunWield has renamed. */
export async function listProjects(journals: Journal[], memory: Memory): Promise<Project[]> {
  const choices = new Map((await memory.selection())?.map((choice) => [choice.folder, choice]))
  const present = new Set(journals.map((it) => it.folder))
  for (const old of [...choices.values()].filter((it) => it.folder.startsWith('--') && !present.has(it.folder))) {
    const cursor = await memory.cursor(old.folder)
    const candidates = journals.filter((it) => it.checkout && !choices.has(it.folder))
    const renamed = await withHistory(candidates, cursor?.history ?? old.history)
    if (!renamed) continue
    choices.delete(old.folder)
    choices.set(renamed.folder, { folder: renamed.folder, name: old.name })
    await memory.saveCursor(renamed.folder, cursor)
    await memory.select([...choices.values()])
    await memory.saveCursor(old.folder, undefined)
  }
  return journals.map((journal) => toProject(journal, choices.get(journal.folder)))
}

async function withHistory(journals: Journal[], history: string | undefined): Promise<Journal | undefined> {
  if (!history) return undefined
  for (const journal of journals) if ((await knownHistoryOf(journal)) === history) return journal
  return undefined
}

/** Undefined for an unreadable journal too; that is reported when it is collected. */
export function knownHistoryOf(journal: Journal): Promise<string | undefined> {
  return historyOf(journal).catch(() => undefined)
}
