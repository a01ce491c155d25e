import type { Project } from '../../collector/selection.ts'

/** The project's name, and its folder where the name alone does not tell the user which project it is. */
export function labelOf(project: Project, all: Project[]): string {
  if (!project.checkout) return `${project.name} (${project.folder})`
  const isAmbiguous = all.some((it) => it.name === project.name && it.folder !== project.folder)
  return isAmbiguous ? project.folder.slice(0, project.checkout.name.length + 9) : project.name
}

export const howToRecord = 'add "workflowMetrics": true to ~/.wld/settings.json'

export function noJournalsIn(root: string): string {
  return `There are no journals in ${root} yet. To have wld record usage, ${howToRecord}.`
}
