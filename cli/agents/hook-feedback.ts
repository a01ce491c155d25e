// What the hook makes of the reviewers' response. It is loaded after the link has been printed.
import { approve, type PlanEvent, sendBack, tellModel, tellUser } from '../../agents/claude/plan-hook.ts'
import { type Attempt, awaitVerdict } from '../../client/agent/await-verdict.ts'
import type { Workplace } from '../../client/agent/workplace.ts'
import { fetchReview } from '../../client/plans/review.ts'
import { openTarget } from '../../client/target.ts'
import { endings, quotedReview } from './quoted-review.ts'

export async function verdictOn(event: PlanEvent, workplace: Workplace, attempt: Attempt): Promise<object> {
  const { outcome, review } = await awaitVerdict(workplace, attempt)
  if (outcome === 'approved') return approve(event)
  if (outcome !== 'changes_requested' || !review) return tellUser(`No verdict from the team: ${endings[outcome]}`)
  const advice = `The team requested changes. Answer with the planhouse tools reply, apply and resolve, whose path is ${attempt.path}. Revise that file where needed, then call ExitPlanMode again.`
  return sendBack(`${advice}\n\n${quotedReview(review, attempt.binding)}`)
}

/** An approval cannot carry words to the model, so its note and any open threads follow once the plan is accepted. */
export async function remainingComments({ context }: Workplace, path: string): Promise<object | undefined> {
  const target = await openTarget(context, path)
  const review = await fetchReview(target)
  const hasOpenThreads = review.threads.some(({ first }) => !first.resolved)
  const hasNotes = review.verdicts.some(({ counts, comment }) => counts && comment.text)
  return hasOpenThreads || hasNotes ? tellModel(quotedReview(review, target.binding)) : undefined
}
