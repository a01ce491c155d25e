import type { Project } from '../../collector/selection.ts'

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}

/** The project's name, and its folder where the name alone does not tell the user which project it is. */
export function labelOf(project: Project, all: Project[]): string {
  if (!project.checkout) return `${project.name} (${project.folder})`
  const isAmbiguous = all.some((it) => it.name === project.name && it.folder !== project.folder)
  return isAmbiguous ? project.folder.slice(0, project.checkout.name.length + 9) : project.name
}

/** In the laptop's zone, to the minute. */
export function localTime(iso: string): string {
  return new Date(iso).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' })
}

export const howToRecord = 'add "workflowMetrics": true to ~/.wld/settings.json'

export function noJournalsIn(root: string): string {
  return `There are no journals in ${root} yet. To have wld record usage, ${howToRecord}.`
}
