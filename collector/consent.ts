// Which of one source's projects may be sent to one server. Only the user changes that.
import * as v from 'valibot'
import { Name } from '../protocol/team/names.ts'
import type { SourceState } from './state.ts'

const Choice = v.object({
  folder: v.string(),
  /** The name that the user typed, or that the project had before the agent renamed its folder. */
  name: v.optional(Name),
  /** It identifies a journal that the agent renames before any of it is sent. */
  history: v.optional(v.string()),
})
export type Choice = v.InferOutput<typeof Choice>

const Selection = v.object({
  projects: v.array(Choice),
  /** Every present and future checkout in these folders is selected too. */
  under: v.optional(v.array(v.string()), []),
  /** The projects in those folders that the user has deselected. */
  except: v.optional(v.array(Choice), []),
  /** Whether the user has named the source, or has chosen a project of it. */
  isNamed: v.optional(v.boolean(), false),
})
export type Selection = v.InferOutput<typeof Selection>

export interface Selectable {
  /** It identifies the project on this laptop. It may spell a path, so only its hash leaves. */
  folder: string
  isUnder(folder: string): boolean
  /** Resolves to the hash by which the server knows the project's rows, or to undefined while it has none. */
  history(): Promise<string | undefined>
}

export function covers({ projects, under, except }: Selection, project: Omit<Selectable, 'history'>): boolean {
  const isIt = ({ folder }: Choice): boolean => folder === project.folder
  return projects.some(isIt) || (!except.some(isIt) && under.some((folder) => project.isUnder(folder)))
}

const selectionFile = 'selection.json'

/** It reads its file each time, because another command can change it while a collector runs. */
export class Consent {
  readonly #state: SourceState

  constructor(state: SourceState) {
    this.#state = state
  }

  async wasAsked(): Promise<boolean> {
    return (await this.#state.read(selectionFile, Selection)) !== undefined
  }

  async read(): Promise<Selection> {
    return (await this.#state.read(selectionFile, Selection)) ?? v.parse(Selection, { projects: [] })
  }

  async update(change: (selection: Selection) => Partial<Selection> | Promise<Partial<Selection>>): Promise<void> {
    const selection = await this.read()
    await this.#state.write(selectionFile, { ...this.#state.about, ...selection, ...(await change(selection)) })
  }

  /** Adds and removes choices in one write. `names` holds, by folder, those that the user typed. */
  select(added: Selectable[], removed: Selectable[] = [], names = new Map<string, string>()): Promise<void> {
    const choiceOf = async (it: Selectable): Promise<Choice> => ({ folder: it.folder, history: await it.history() })
    return this.update(async ({ projects, under, except, isNamed }) => {
      const [chosen, excepted] = [byFolder(projects), byFolder(except)]
      for (const project of removed) {
        chosen.delete(project.folder)
        if (under.some((folder) => project.isUnder(folder))) excepted.set(project.folder, await choiceOf(project))
      }
      for (const project of added) {
        const { folder } = project
        excepted.delete(folder)
        if (!chosen.has(folder)) chosen.set(folder, { ...(await choiceOf(project)), name: names.get(folder) })
      }
      return { projects: [...chosen.values()], except: [...excepted.values()], isNamed: isNamed || added.length > 0 }
    })
  }
}

export function byFolder(choices: Choice[]): Map<string, Choice> {
  return new Map(choices.map((choice) => [choice.folder, choice]))
}
