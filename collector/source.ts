// Which of an agent's projects may be sent, and under which names. Only the user selects a project.
import type { Agent } from '../agents/agent.ts'
import type { Journal } from '../agents/usage-source.ts'
import { digest } from '../protocol/hashes.ts'
import type { Choice, SourceState } from './state.ts'

export interface Project {
  source: Source
  journal: Journal
  folder: string
  /** The name that the team sees. */
  name: string
  isSelected: boolean
  /** Whether its journal was deleted. It stays selected, because the agent's next row there starts a new one. */
  isAbsent: boolean
}

/** One agent's folder of journals, with the user's choices among them. */
export class Source {
  readonly agent: Agent
  readonly root: string
  readonly state: SourceState
  /** The list of folders in which renames were last looked for. */
  #checkedFolders = ''

  constructor(agent: Agent, root: string, state: SourceState) {
    this.agent = agent
    this.root = root
    this.state = state
  }

  async projects(): Promise<Project[]> {
    const { usage } = this.agent
    const journals = usage.findJournals(this.root)
    const folders = journals.map(({ folder }) => folder)
    if (folders.join() !== this.#checkedFolders) await this.#followRenames(journals)
    this.#checkedFolders = folders.join()
    const choices = await this.#choices()
    const present = new Set(folders)
    const absent = [...choices.keys()].filter((folder) => !present.has(folder))
    return journals.concat(absent.map((folder) => usage.journalAt(this.root, folder))).map((journal) => {
      const { folder } = journal
      const name = choices.get(folder)?.name ?? journal.name ?? neutralName(folder)
      return { source: this, journal, folder, name, isSelected: choices.has(folder), isAbsent: !present.has(folder) }
    })
  }

  /** Adds and removes choices in one write. `names` holds, by folder, those that the user typed. */
  async select(added: Project[], removed: Project[] = [], names = new Map<string, string>()): Promise<void> {
    const choices = await this.#choices()
    for (const { folder, source } of removed) if (source === this) choices.delete(folder)
    for (const { folder, source, journal } of added) {
      if (source !== this || choices.has(folder)) continue
      choices.set(folder, { folder, name: names.get(folder), history: await journal.history() })
    }
    await this.state.saveChoices([...choices.values()])
  }

  async #choices(): Promise<Map<string, Choice>> {
    return new Map((await this.state.choices())?.map((choice) => [choice.folder, choice]))
  }

  /** Moves the choice, the cursor and the name of each journal that the agent has renamed. */
  async #followRenames(journals: Journal[]): Promise<void> {
    const { state } = this
    const choices = await this.#choices()
    const candidates = journals.filter(({ folder }) => !choices.has(folder))
    if (candidates.length === 0 || choices.size === 0) return
    const histories = new Map<string, string | undefined>()
    for (const { folder, history } of choices.values()) {
      histories.set(folder, (await state.cursor(folder))?.history ?? history)
    }
    for (const journal of candidates) {
      const folder = await journal.findFormerFolder?.(histories)
      // A journal with a cursor of its own was selected once, so the user has deselected it.
      if (!folder || (await state.cursor(journal.folder))) continue
      const formerName = choices.get(folder)?.name ?? this.agent.usage.journalAt(this.root, folder).name
      const name = formerName ?? (journal.name ? undefined : neutralName(folder))
      choices.set(journal.folder, { folder: journal.folder, name, history: histories.get(folder) })
      histories.delete(folder)
      // A folder that an older release of the agent has started again under the former name stays selected.
      if (journals.some((it) => it.folder === folder)) choices.set(folder, { folder, name: choices.get(folder)?.name })
      else choices.delete(folder)
      await state.saveChoices([...choices.values()])
      await state.saveCursor(journal.folder, await state.cursor(folder))
      await state.saveCursor(folder, undefined)
    }
  }
}

function neutralName(folder: string): string {
  return `project-${digest(folder).slice(0, 6)}`
}

/** Lists the projects of every source, with the selected ones whose journal is absent. */
export async function listProjects(sources: Source[]): Promise<Project[]> {
  return (await Promise.all(sources.map((source) => source.projects()))).flat()
}
