import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll } from 'vitest'

const undoSteps = []

// Newest first: a server stops before its database goes.
afterAll(async () => {
  for (const undo of undoSteps.splice(0).reverse()) await undo()
})

/** Runs when the test file is done. */
export function atEnd(undo) {
  undoSteps.push(undo)
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'planhouse-test-'))
  atEnd(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
