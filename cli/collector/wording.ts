import type { LaptopProject, Source } from '../../collector/source.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import type { From } from './laptop.ts'

/** Returns the project's name, with whatever else it takes to tell which project it is. */
export function labelOf(project: LaptopProject, all: LaptopProject[]): string {
  const { name, folder, ownName, checkout, source } = project
  const isAmbiguous = all.some((it) => it.name === name && it.source === source && it.folder !== folder)
  if (checkout) return `${name} (${source.agent.name}${isAmbiguous || !ownName ? `, ${checkout}` : ''})`
  if (!ownName) return `${name} (${folder})`
  return isAmbiguous ? longNameOf(project).slice(0, ownName.length + 9) : name
}

export function labelsOf(some: LaptopProject[], all: LaptopProject[]): string {
  return some.map((it) => labelOf(it, all)).join(', ')
}

/** Returns the checkout's name, followed by the hash or id that tells it from others of that name. */
export function longNameOf({ folder, ownName }: LaptopProject): string {
  return folder.startsWith(`${ownName}-`) ? folder : `${ownName}-${folder}`
}

/** Says where it looked. */
export function noUsageIn(sources: Source[]): string {
  const advice = ({ root, agent: { name, title, usage } }: Source): string =>
    usage.kind === 'journals'
      ? `There are no journals in ${root} yet. To have ${name} record usage, ${usage.howToRecord}.`
      : `${title} has no transcripts with usage in ${root}.`
  return sources.map(advice).join('\n')
}

export function titlesOf(sources: Source[]): string {
  return new Intl.ListFormat('en-GB').format(sources.map(({ agent }) => agent.title))
}

export function sourceOption(sources: Source[]): string {
  return `--source ${sources.map(({ agent }) => agent.name).join()}`
}

/** Returns the command that the user would type for the same sources. */
export function commandFor(words: string, { from, source }: From): string {
  const options = [from !== undefined && `--from ${shellWord(from)}`, source && `--source ${shellWord(source)}`]
  return ['planhouse', words, ...options].filter(Boolean).join(' ')
}
