import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { type Connection, readConnection } from '../../client/connection.ts'
import { findJournals, journalAt, rowsFile } from '../../collector/journals.ts'
import { listProjects, type Memory, type Project, toProject } from '../../collector/selection.ts'
import { Failure } from '../../protocol/errors.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { findHome } from '../config/home.ts'
import { memoryOnDisk } from './memory.ts'

export interface From {
  from?: string
}

/** What every collector command starts from. */
export interface Laptop {
  home: string
  /** The `workflow-metrics` folder. */
  root: string
  /** Undefined where the server, if any, is the one on this home. */
  connection: Connection | undefined
  memory: Memory
}

export async function openLaptop({ from }: From): Promise<Laptop> {
  const home = findHome(process.env).value
  const root = from === undefined ? defaultRoot() : namedRoot(from)
  const connection = await readConnection(home)
  return { home, root, connection, memory: memoryOnDisk(home, connection?.server ?? 'this home', root) }
}

export function projectsOn({ root, memory }: Laptop): Promise<Project[]> {
  return listProjects(findJournals(root), memory)
}

/** Selected, but without a journal now. One that comes back, as wld's next row there makes it, is sent again. */
export async function absentProjects(laptop: Laptop): Promise<Project[]> {
  const present = new Set((await projectsOn(laptop)).map((it) => it.folder))
  const choices = (await laptop.memory.selection()) ?? []
  return choices.flatMap((it) => (present.has(it.folder) ? [] : toProject(journalAt(join(laptop.root, it.folder)), it)))
}

function defaultRoot(): string {
  const root = join(homedir(), '.wld', 'workflow-metrics')
  return existsSync(root) ? realpathSync(root) : root
}

function namedRoot(from: string): string {
  const root = resolve(from)
  if (!existsSync(root)) throw new Failure('bad_option', `--from ${root} does not exist.`)
  if (existsSync(join(root, rowsFile))) {
    throw new Failure('bad_option', `--from ${root} is one project's journal. Name the folder that holds it.`)
  }
  const below = join(root, 'workflow-metrics')
  if (existsSync(below)) throw new Failure('bad_option', `--from ${root} holds the folder of journals. Name ${below}.`)
  return realpathSync(root)
}

/** The command that the user would type for the same journals. */
export function commandFor(words: string, { from }: From): string {
  return `planhouse ${words}${from === undefined ? '' : ` --from ${shellWord(from)}`}`
}
