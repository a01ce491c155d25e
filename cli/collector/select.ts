import * as v from 'valibot'
import { listProjects, type Project } from '../../collector/source.ts'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { Name } from '../../protocol/team/names.ts'
import { canAsk, inert, type Output } from '../terminal.ts'
import { checkIn, type From, type Laptop, openLaptop } from './laptop.ts'
import { labelOf, longNameOf, noJournalsIn } from './wording.ts'

export async function select(names: string[], options: From & { all?: boolean; remove?: boolean }): Promise<Output> {
  const laptop = await openLaptop(options)
  const projects = await listProjects(laptop.sources)
  if (projects.length === 0 && !options.remove) throw new Failure('no_journals', noJournalsIn(laptop.sources))
  if (options.all || names.length > 0) {
    const named = options.all ? projects : names.map((name) => findProject(name, projects))
    for (const source of laptop.sources) await (options.remove ? source.select([], named) : source.select(named))
  } else if (canAsk() && !options.remove) await askWhichToSend(laptop, projects)
  else throw new Failure('bad_option', 'Name the projects, or add --all. "planhouse collect status" lists them.')

  const selected = (await listProjects(laptop.sources)).filter((it) => it.isSelected)
  const dropped = projects.filter((it) => it.isSelected && !selected.some(({ folder }) => folder === it.folder))
  const folders = dropped.map(({ folder }) => digest(folder))
  // The server should stop expecting their rows. If it is away now, the collector's next status tells it.
  if (folders.length > 0) await checkIn(laptop, folders).catch(() => {})
  const lines = [
    dropped.length > 0 &&
      `No longer sent: ${labelsOf(dropped, projects)}. The server keeps what it has; "planhouse collect forget" removes that.`,
    selected.length > 0 ? `Selected: ${labelsOf(selected, projects)}` : 'No project is selected.',
  ]
  return { text: lines.filter(Boolean).join('\n'), json: selected.map((it) => it.name) }
}

function labelsOf(some: Project[], all: Project[]): string {
  return some.map((it) => labelOf(it, all)).join(', ')
}

/** Finds a project by its name or its folder, or else by the label that tells it from others of its name. */
export function findProject(name: string, projects: Project[]): Project {
  const named = projects.filter((it) => it.name === name || it.folder === name)
  const found = named.length > 0 ? named : projects.filter((it) => isLabelOf(it, name))
  if (found[0] && found.length === 1) return found[0]
  const labels = labelsOf(found.length > 0 ? found : projects, projects) || 'none'
  const problem = found.length > 0 ? 'Several projects are' : 'No project is'
  throw new Failure('no_such_project', `${problem} called "${name}". Choose from: ${labels}.`)
}

/** It takes the whole name and at least four digits, so that a typing slip cannot select another project. */
function isLabelOf(project: Project, text: string): boolean {
  const { name } = project.journal
  return name !== undefined && text.length > name.length + 4 && longNameOf(project).startsWith(text)
}

async function askWhichToSend({ sources, connection }: Laptop, projects: Project[]): Promise<void> {
  const prompts = await import('@clack/prompts')
  const answerTo = async <T>(question: Promise<T | typeof prompts.CANCEL_SYMBOL>): Promise<T> => {
    const answer = await question
    if (prompts.isCancel(answer)) throw new Failure('declined', 'Stopped. Nothing was changed.')
    return answer as T
  }
  const output = process.stderr
  const chosen = await answerTo(
    prompts.multiselect({
      message: `Send the usage of which projects to ${connection?.server ?? 'the server on this machine'}?`,
      options: projects.map((it) => ({ value: it, label: inert(labelOf(it, projects)) })),
      initialValues: projects.filter((it) => it.isSelected),
      required: false,
      output,
    }),
  )
  const names = new Map<string, string>()
  for (const { folder, name } of chosen.filter((it) => !it.isSelected && !it.journal.name)) {
    const typed = await answerTo(
      prompts.text({
        message: `What shall the team see ${inert(folder)} as?`,
        placeholder: name,
        validate: (text) => (text ? v.safeParse(Name, text).issues?.[0].message : undefined),
        output,
      }),
    )
    if (typed) names.set(folder, v.parse(Name, typed))
  }
  const others = projects.filter((it) => !chosen.includes(it))
  for (const source of sources) await source.select(chosen, others, names)
}

/** Before collecting, selects every project for --all, or asks if the user has never chosen. */
export async function chooseIfNeeded(laptop: Laptop, { all }: { all?: boolean }): Promise<void> {
  if (!all && !canAsk()) return
  const unselected = (await listProjects(laptop.sources)).filter((it) => !it.isSelected)
  if (unselected.length === 0) return
  const choices = await Promise.all(laptop.sources.map(({ state }) => state.choices()))
  if (all) for (const source of laptop.sources) await source.select(unselected)
  else if (!choices.some(Boolean)) await askWhichToSend(laptop, unselected)
}
