import * as v from 'valibot'
import { type Choice, choose, type Project } from '../../collector/selection.ts'
import { Failure } from '../../protocol/errors.ts'
import { Name } from '../../protocol/team/names.ts'
import { canAsk, inert, type Output } from '../terminal.ts'
import { absentProjects, type From, type Laptop, openLaptop, projectsOn } from './laptop.ts'
import { labelOf, noJournalsIn } from './wording.ts'

export async function select(names: string[], options: From & { all?: boolean; remove?: boolean }): Promise<Output> {
  const laptop = await openLaptop(options)
  const all = async (): Promise<Project[]> => [...(await projectsOn(laptop)), ...(await absentProjects(laptop))]
  const projects = await all()
  if (projects.length === 0 && !options.remove) throw new Failure('no_journals', noJournalsIn(laptop.root))
  if (options.all || names.length > 0) {
    const named = options.all ? projects : names.map((name) => findProject(name, projects))
    await (options.remove ? deselect(laptop, named) : addToSelection(laptop, named))
  } else if (canAsk() && !options.remove) await askWhichToSend(laptop, projects)
  else throw new Failure('bad_option', 'Name the projects, or add --all. "planhouse collect status" lists them.')

  const selected = (await all()).filter((it) => it.choice)
  const dropped = projects.filter((it) => it.choice && !selected.some(({ folder }) => folder === it.folder))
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

/** By its name, else by the start of its folder's. */
export function findProject(name: string, projects: Project[]): Project {
  const named = projects.filter((it) => it.name === name || it.folder === name)
  const found = named.length > 0 ? named : projects.filter((it) => isShortFolderName(name, it))
  if (found[0] && found.length === 1) return found[0]
  const labels = labelsOf(found.length > 0 ? found : projects, projects) || 'none'
  const problem = found.length > 0 ? 'Several projects are' : 'No project is'
  throw new Failure('no_such_project', `${problem} called "${name}". Choose from: ${labels}.`)
}

/** The checkout's whole name and some of the hash: a slip of the hand must not select another project. */
function isShortFolderName(text: string, { folder, checkout }: Project): boolean {
  return checkout !== undefined && text.length > checkout.name.length + 4 && folder.startsWith(text)
}

async function addToSelection({ memory }: Laptop, projects: Project[]): Promise<void> {
  const choices = (await memory.selection()) ?? []
  const added: Choice[] = []
  for (const project of new Set(projects)) if (!project.choice) added.push(await choose(project))
  if (added.length > 0) await memory.select([...choices, ...added])
}

export async function deselect({ memory }: Laptop, projects: Project[]): Promise<void> {
  const choices = (await memory.selection()) ?? []
  await memory.select(choices.filter(({ folder }) => !projects.some((it) => it.folder === folder)))
}

async function askWhichToSend({ memory, connection }: Laptop, projects: Project[]): Promise<void> {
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
      options: projects.map((it) => ({ value: it.folder, label: inert(labelOf(it, projects)) })),
      initialValues: projects.flatMap((it) => it.choice?.folder ?? []),
      required: false,
      output,
    }),
  )
  const choices: Choice[] = []
  for (const project of projects.filter((it) => chosen.includes(it.folder))) {
    if (project.choice || project.checkout) {
      choices.push(project.choice ?? (await choose(project)))
      continue
    }
    const typed = await answerTo(
      prompts.text({
        message: `What shall the team see ${inert(project.folder)} as?`,
        placeholder: project.name,
        validate: (text) => (text ? v.safeParse(Name, text).issues?.[0].message : undefined),
        output,
      }),
    )
    choices.push(await choose(project, typed ? v.parse(Name, typed) : undefined))
  }
  await memory.select(choices)
}

/** Before collecting: takes every project, or asks if the user has never chosen. */
export async function settleChoice(laptop: Laptop, { all }: { all?: boolean }): Promise<void> {
  if (all) return addToSelection(laptop, await projectsOn(laptop))
  if (!canAsk() || (await laptop.memory.selection())) return
  const projects = await projectsOn(laptop)
  if (projects.length > 0) await askWhichToSend(laptop, projects)
}
