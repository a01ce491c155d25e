// The projects whose every plan goes through review. The choice is kept on the laptop, not in the project, so that a
// cloned repository cannot make it.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { removeState, statePath, writeState } from '../state-file.ts'

function choicePath(home: string, folder: string): string {
  return statePath(join(home, 'reviewed-projects'), folder)
}

/** Finds the chosen project that a folder lies in. `folder` is a real path. */
export function chosenProjectOf(home: string, folder: string): string | undefined {
  if (existsSync(choicePath(home, folder))) return folder
  return dirname(folder) === folder ? undefined : chosenProjectOf(home, dirname(folder))
}

export function chooseProject(home: string, folder: string): Promise<void> {
  return writeState(choicePath(home, folder), { folder })
}

export function dropProject(home: string, folder: string): Promise<void> {
  return removeState(choicePath(home, folder))
}
