import { fetchDiscussion } from '../../client/discussion.ts'
import { resolveCarried } from '../../client/plans/carried.ts'
import { decideBy, openPinned } from '../../client/plans/check.ts'
import { standardInput } from '../../client/plans/local-plan.ts'
import { onePlan } from '../../client/plans/named-plan.ts'
import { markRead, unreadOf } from '../../client/plans/read-marks.ts'
import { fetchReview, fileDiffers, type Review } from '../../client/plans/review.ts'
import { type WaitOutcome, waitForVerdict } from '../../client/plans/wait.ts'
import { writeOut } from '../../client/plans/write-out.ts'
import { canonicalPath } from '../../client/read-file.ts'
import { Failure } from '../../protocol/errors.ts'
import { looksLikeLink } from '../../protocol/plans/link.ts'
import { judge } from '../../protocol/review/approval-rule.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import { parseTimeout } from '../durations.ts'
import { type Output, printNote } from '../terminal.ts'
import { reviewJson, reviewText } from './review-text.ts'
import { hasRuleFlags, type RuleFlags, ruleOf } from './rule-flags.ts'

interface PullFlags extends RuleFlags {
  out?: string
  overwrite?: boolean
  wait?: boolean
  timeout?: string
  until?: 'verdict' | 'comment'
}

const endings: Record<WaitOutcome, [exitCode: number, note: string]> = {
  approved: [0, 'Approved.'],
  changes_requested: [2, 'Changes were requested.'],
  commented: [6, 'There are new comments.'],
  file_differs: [
    3,
    'The file differs from the latest revision, so no verdict applies to it. Push it, or get that revision with --out.',
  ],
  closed: [4, 'The review was closed or frozen without a verdict.'],
  revoked: [4, 'This link is wrong or has been revoked.'],
  deleted: [4, 'The Plan was deleted or has expired.'],
  timed_out: [5, 'Timed out without a verdict.'],
}

export async function pull(paths: [string, ...string[]], flags: PullFlags): Promise<Output> {
  if (flags.timeout !== undefined && !flags.wait) throw new Failure('bad_option', '--timeout goes with --wait.')
  if (flags.until !== undefined && !flags.wait) throw new Failure('bad_option', '--until goes with --wait.')
  const timeoutMs = flags.timeout === undefined ? undefined : parseTimeout(flags.timeout)
  const rule = hasRuleFlags(flags) ? ruleOf(flags) : undefined
  if (rule && !flags.wait) {
    throw new Failure('bad_option', '--link, --server, --approvals, --require and --resolved go with --wait.')
  }
  if (flags.link !== undefined && paths.some(looksLikeLink)) {
    throw new Failure('bad_option', "With --link, give the Plan's file or folder, and no second link.")
  }
  const context = clientContext()
  const fileOrLink = flags.link === undefined ? await onePlan(context, paths) : paths[0]
  const target = await openPinned(context, fileOrLink, flags)
  if (target.link.isSession) {
    // The mark is set first: a comment that arrives between the two requests is then shown and still unread.
    if (!flags.wait) await markRead(context, target, await fetchDiscussion(target))
    return (await import('../session/pull.ts')).pullSession(target, flags)
  }
  if (target.wldFile && flags.out !== undefined && (await canonicalPath(flags.out)) === target.wldFile) {
    throw new Failure('wld_bound', `wld keeps its own record of ${flags.out}. To update it, run "wld plans pull".`)
  }
  // wld's push resolves nothing, so the suggestions that it carried are resolved now, if the review allows it.
  if (target.wldFile)
    await fetchDiscussion(target)
      .then((it) => resolveCarried(target, it))
      .catch(() => {})

  const present = async (review: Review): Promise<Output & { json: object }> => {
    if (flags.out !== undefined) {
      const unwritten = await writeOut(context, target, review, flags.out, flags.overwrite)
      printNote(`Wrote revision ${review.space.latestRevision} to ${flags.out}.`)
      if (unwritten.length > 0) printNote(`Images that lie outside it were not written: ${unwritten.join(', ')}`)
    }
    await markRead(context, target, review)
    const differs = await fileDiffers(target, review)
    const fileNote = differs
      ? `Line numbers are those of this revision; ${fileOrLink} differs from it.`
      : (target.binding ?? target.wldFile) && `Line numbers are those of ${fileOrLink}.`
    return { text: reviewText(review, fileNote), json: { ...reviewJson(review), fileDiffers: differs } }
  }
  if (!flags.wait) return present(await fetchReview(target))

  const hasFiles = !looksLikeLink(fileOrLink) && fileOrLink !== standardInput
  const unread = flags.until === 'comment' ? await unreadOf(context, target) : undefined
  const { outcome, review } = await waitForVerdict(target, {
    timeoutMs,
    unread,
    decide: rule && decideBy(rule, hasFiles ? (target.binding?.paths ?? paths) : undefined),
    onWaiting: (revision) => printNote(`Waiting for a ${flags.until ?? 'verdict'} on revision ${revision}…`),
    onOutage: ({ message }) => printNote(`${message} Still waiting.`),
  })
  const [exitCode, note] = endings[outcome]
  if (!review) return { text: note, json: { outcome }, exitCode }
  const { text, json } = await present(review)
  const judgement = rule && judge(review, rule)
  printNote([note, ...(judgement?.reasons ?? [])].join('\n'))
  if (outcome === 'approved' && target.wldFile) {
    printNote(
      `Running it takes "wld plans unshare", which deletes the review. To keep that, first run: planhouse archive ${shellWord(fileOrLink)} REVIEW.md`,
    )
  }
  return { text, json: { outcome, reasons: judgement?.reasons, approvals: judgement?.approvals, ...json }, exitCode }
}
