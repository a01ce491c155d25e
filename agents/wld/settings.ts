// Reads what wld's global settings say about usage.
import { hash } from 'node:crypto'
import * as v from 'valibot'
import { readJsonc } from '../jsonc.ts'
import { wldHome } from './home.ts'

const readSettings = (): Record<string, unknown> => readJsonc(wldHome('settings.json')) ?? {}

export function isRecordingOn(): boolean {
  const setting = readSettings().workflowMetrics
  return setting === true || Object(setting).enabled === true
}

const Grant = v.object({
  projectRoot: v.nullish(v.string(), ''),
  projectId: v.nullish(v.string()),
  historyEpoch: v.nullish(v.string()),
})
const Destinations = v.nullish(v.array(v.object({ projects: v.nullish(v.array(Grant), []) })), [])

/** Lists the projects that the user lets wld export by itself. Returns undefined while the settings are unreadable. */
export function exportGrants(): (v.InferOutput<typeof Grant> & { rootHash: string })[] | undefined {
  try {
    return v
      .parse(Destinations, Object(readSettings().metricsExport).destinations)
      .flatMap((destination) => destination.projects)
      .map((grant) => ({ ...grant, rootHash: hash('sha256', grant.projectRoot) }))
  } catch {
    return undefined
  }
}
