import { linkOf } from '../bindings.ts'
import type { ReviewState } from '../plans/review.ts'
import { type WaitOutcome, type WaitResult, waitForVerdict } from '../plans/wait.ts'
import { openLink } from '../target.ts'
import { progressOf, saveProgress, textOnDisk } from './plan-mode.ts'
import type { Submitted } from './submit.ts'
import { verdictRuleFor } from './verdict.ts'
import type { Workplace } from './workplace.ts'

/** One call of ExitPlanMode. */
export interface Attempt extends Submitted {
  path: string
  /** The file's text when the attempt began, if there is a file. */
  textBefore: string | undefined
}

/** Waits for a verdict on exactly the revision that the hook has submitted. */
export async function awaitVerdict(workplace: Workplace, attempt: Attempt): Promise<WaitResult> {
  const { context } = workplace
  const { binding, revision, path, textBefore } = attempt
  const { sentVerdicts } = await progressOf(workplace, path)
  const rule = await verdictRuleFor(context)
  const decide = (state: ReviewState): WaitOutcome | undefined => {
    if (state.space.latestRevision !== revision) return 'file_differs'
    const outcome = rule(state)
    return outcome === 'changes_requested' && isAnswered(state, sentVerdicts) ? undefined : outcome
  }
  const { outcome, review } = await waitForVerdict(await openLink(context, linkOf(binding)), { decide })
  // The agent starts on the file as it is now, and the user can edit that from the dialog.
  if ((await textOnDisk(workplace, path)) !== textBefore) return { outcome: 'file_differs', review }
  if (review && outcome === 'changes_requested') {
    await saveProgress(workplace, path, { sentVerdicts: review.verdicts.map(({ comment }) => comment.id) })
  }
  return { outcome, review }
}

/** An agent may answer a request for changes with words alone. It is then the reviewer's turn again. */
function isAnswered({ verdicts, comments }: ReviewState, sentVerdicts: string[]): boolean {
  const answers = comments.filter(({ payload }) => payload?.byAgent)
  return verdicts
    .filter(({ decision }) => decision === 'request_changes')
    .every(
      ({ comment: { id, createdAt } }) => sentVerdicts.includes(id) && answers.some((it) => it.createdAt >= createdAt),
    )
}
