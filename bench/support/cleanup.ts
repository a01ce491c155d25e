import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const undoSteps: (() => unknown)[] = []

/** Runs when the suite ends, fails or is interrupted. */
export function atEnd(undo: () => unknown): void {
  undoSteps.push(undo)
}

/** Newest first: a server stops before its folder goes. */
export async function cleanUp(): Promise<void> {
  for (const undo of undoSteps.splice(0).reverse()) await undo()
}

export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'planhouse-bench-'))
  atEnd(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
