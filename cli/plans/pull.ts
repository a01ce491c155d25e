import { fetchReview, fileDiffers, type Review } from '../../client/plans/review.ts'
import { type WaitOutcome, waitForVerdict } from '../../client/plans/wait.ts'
import { writeOut } from '../../client/plans/write-out.ts'
import { openTarget } from '../../client/target.ts'
import { Failure } from '../../protocol/errors.ts'
import { clientContext } from '../client-context.ts'
import { parseTimeout } from '../durations.ts'
import { type Output, printNote } from '../terminal.ts'
import { reviewJson, reviewText } from './review-text.ts'

interface PullFlags {
  out?: string
  overwrite?: boolean
  wait?: boolean
  timeout?: string
}

const endings: Record<WaitOutcome, [exitCode: number, note: string]> = {
  approved: [0, 'Approved.'],
  changes_requested: [2, 'Changes were requested.'],
  file_differs: [
    3,
    'The file differs from the latest revision, so no verdict applies to it. Push it, or get that revision with --out.',
  ],
  closed: [4, 'The review was closed or frozen without a verdict.'],
  revoked: [4, 'This link is wrong or has been revoked.'],
  deleted: [4, 'The Plan was deleted or has expired.'],
  timed_out: [5, 'Timed out without a verdict.'],
}

export async function pull(fileOrLink: string, flags: PullFlags): Promise<Output> {
  if (flags.timeout !== undefined && !flags.wait) throw new Failure('bad_option', '--timeout goes with --wait.')
  const timeoutMs = flags.timeout === undefined ? undefined : parseTimeout(flags.timeout)
  const context = clientContext()
  const target = await openTarget(context, fileOrLink)
  if (target.link.isSession) return (await import('../session/pull.ts')).pullSession(target, flags)

  const present = async (review: Review): Promise<Output & { json: object }> => {
    if (flags.out !== undefined) {
      await writeOut(context, target, review, flags.out, flags.overwrite)
      printNote(`Wrote revision ${review.space.latestRevision} to ${flags.out}.`)
    }
    const differs = await fileDiffers(target, review)
    const fileNote = differs
      ? `Line numbers are those of this revision; ${fileOrLink} differs from it.`
      : target.binding && `Line numbers are those of ${fileOrLink}.`
    return { text: reviewText(review, fileNote), json: { ...reviewJson(review), fileDiffers: differs } }
  }
  if (!flags.wait) return present(await fetchReview(target))

  const { outcome, review } = await waitForVerdict(target, {
    timeoutMs,
    onWaiting: (revision) => printNote(`Waiting for a verdict on revision ${revision}…`),
    onOutage: ({ message }) => printNote(`${message} Still waiting.`),
  })
  const [exitCode, note] = endings[outcome]
  if (!review) return { text: note, json: { outcome }, exitCode }
  const { text, json } = await present(review)
  printNote(note)
  return { text, json: { outcome, ...json }, exitCode }
}
