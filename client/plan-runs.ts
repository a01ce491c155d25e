// The laptop's record of which run of a coding agent worked on which Plan. It holds no title, text or key.
import { join } from 'node:path'
import * as v from 'valibot'
import { readStates, statePath, writeState } from './state-file.ts'

const PlanRun = v.object({
  source: v.string(),
  sessionId: v.string(),
  server: v.string(),
  spaceId: v.string(),
  planId: v.string(),
})
export type PlanRun = v.InferOutput<typeof PlanRun>

const folderIn = (home: string): string => join(home, 'plan-runs')

/** Each pair of a run and a space has a file of its own, so that agents that work side by side lose none. */
export function recordPlanRun(home: string, run: PlanRun): Promise<void> {
  const key = JSON.stringify([run.source, run.sessionId, run.server, run.spaceId])
  return writeState(statePath(folderIn(home), key), run)
}

export function readPlanRuns(home: string): Promise<PlanRun[]> {
  return readStates(folderIn(home), PlanRun)
}
