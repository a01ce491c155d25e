// Each step of the hook is a new process. This is what they remember of a plan file, and how they change it.
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import { writeAtomically } from '../atomic-file.ts'
import { readState, statePath, writeState } from '../state-file.ts'
import { reachablePath, type Workplace } from './workplace.ts'

const ReviewProgress = v.object({
  /** Set from the first attempt until the plan is accepted. A later plan in the same file is not in review by that. */
  isInReview: v.boolean(),
  /** The ids of the verdicts that the model has been sent. */
  sentVerdicts: v.array(v.string()),
})
export type ReviewProgress = v.InferOutput<typeof ReviewProgress>

function progressPath({ context }: Workplace, path: string): string {
  return statePath(join(context.home, 'plan-mode'), path)
}

export async function progressOf(workplace: Workplace, path: string): Promise<ReviewProgress> {
  return (await readState(progressPath(workplace, path), ReviewProgress)) ?? { isInReview: false, sentVerdicts: [] }
}

export async function saveProgress(workplace: Workplace, path: string, change: Partial<ReviewProgress>): Promise<void> {
  await writeState(progressPath(workplace, path), { ...(await progressOf(workplace, path)), ...change })
}

/** Returns undefined if there is no such file within the agent's reach. */
export function textOnDisk(workplace: Workplace, path: string): Promise<string | undefined> {
  return reachablePath(workplace, path)
    .then((real) => readFile(real, 'utf8'))
    .catch(() => undefined)
}

export async function rewrite(workplace: Workplace, path: string, change: (text: string) => string): Promise<void> {
  const text = await textOnDisk(workplace, path)
  if (text !== undefined && change(text) !== text) await writeAtomically(path, change(text))
}
