import type { Project, Source } from '../../collector/source.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import type { From } from './laptop.ts'

/** Returns the project's name, with some of its folder's if the name alone does not tell which project it is. */
export function labelOf(project: Project, all: Project[]): string {
  const { name, folder, journal } = project
  if (!journal.name) return `${name} (${folder})`
  const isAmbiguous = all.some((it) => it.name === name && it.folder !== folder)
  return isAmbiguous ? longNameOf(project).slice(0, journal.name.length + 9) : name
}

/** Returns the checkout's name, followed by the hash or id that tells it from others of that name. */
export function longNameOf({ folder, journal: { name } }: Project): string {
  return folder.startsWith(`${name}-`) ? folder : `${name}-${folder}`
}

export function noJournalsIn(sources: Source[]): string {
  const advice = ({ root, agent }: Source): string =>
    `There are no journals in ${root} yet. To have ${agent.name} record usage, ${agent.usage.howToRecord}.`
  return sources.map(advice).join('\n')
}

/** Returns the command that the user would type for the same journals. */
export function commandFor(words: string, { from }: From): string {
  return `planhouse ${words}${from === undefined ? '' : ` --from ${shellWord(from)}`}`
}
