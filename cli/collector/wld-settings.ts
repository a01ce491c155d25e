// What wld's global settings say about usage.
import { hash } from 'node:crypto'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { readJsonc } from '../../agents/jsonc.ts'
import type { Journal } from '../../collector/journals.ts'

function readSettings(): Record<string, unknown> {
  return readJsonc(join(homedir(), '.wld', 'settings.json')) ?? {}
}

/** Recording is off unless it is set. A project's own setting wins. */
export function recordsUsage(): boolean {
  const setting = readSettings().workflowMetrics
  return setting === true || Object(setting).enabled === true
}

/** Undefined if that cannot be told. */
export function isExportedByWld({ checkout }: Journal): boolean | undefined {
  try {
    // How a grant lists its projects is not specified, so the checkout's path or hash counts wherever it stands.
    const texts = textsIn(Object(readSettings().metricsExport).destinations)
    if (texts.length === 0) return false
    return checkout && texts.some((it) => it.endsWith(checkout.cwdHash) || hash('sha256', it) === checkout.cwdHash)
  } catch {
    // Settings that are half edited must not stop the collection.
    return undefined
  }
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return Object.entries(value ?? {}).flatMap(([key, part]) => [key, ...textsIn(part)])
}
