import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const undoSteps: (() => unknown)[] = []

/** Runs `undo` when the bench suite or the test file ends, whether or not it failed. */
export function atEnd(undo: () => unknown): void {
  undoSteps.push(undo)
}

/** The newest step runs first, so that a server stops before its folder goes. */
export async function cleanUp(): Promise<void> {
  for (const undo of undoSteps.splice(0).reverse()) await undo()
}

export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'planhouse-test-'))
  atEnd(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
