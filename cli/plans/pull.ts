import { Failure } from '../../protocol/errors.ts'
import { parseTimeout } from '../durations.ts'
import { type Output, printNote } from '../terminal.ts'
import { fetchLatest, fetchReview, type LatestRevision } from './fetch-review.ts'
import { contentHash, readPlanFile } from './local-file.ts'
import { reviewJson, reviewText } from './review-text.ts'
import { openTarget, type Target } from './target.ts'
import { type WaitResult, waitExitCodes, waitForVerdict } from './wait.ts'
import { writeOut } from './write-out.ts'

interface PullOptions {
  out?: string
  overwrite?: boolean
  wait?: boolean
  timeout?: string
}

const outcomeNotes: Record<WaitResult['outcome'], string> = {
  approved: 'Approved.',
  changes_requested: 'Changes were requested.',
  file_differs:
    'The file differs from the latest revision, so no verdict applies to it. Push it, or get that revision with --out.',
  closed: 'The review was closed or frozen without a verdict.',
  revoked: 'This link is wrong or has been revoked.',
  deleted: 'The Plan was deleted or has expired.',
  timed_out: 'Timed out without a verdict.',
}

export async function pull(fileOrLink: string, options: PullOptions): Promise<Output> {
  if (options.timeout !== undefined && !options.wait) throw new Failure('bad_option', '--timeout goes with --wait.')
  const timeoutMs = options.timeout === undefined ? undefined : parseTimeout(options.timeout)
  const target = await openTarget(fileOrLink)
  if (target.link.isSession) return (await import('../session/pull.ts')).pullSession(target, options)
  if (!options.wait) return present(target, fileOrLink, await fetchLatest(target), options)

  const { outcome, latest } = await waitForVerdict(target, (revision) => fileDiffers(target, revision), timeoutMs)
  const output = latest ? await present(target, fileOrLink, latest, options) : { text: outcomeNotes[outcome], json: {} }
  if (latest) printNote(outcomeNotes[outcome])
  return { text: output.text, json: { outcome, ...(output.json as object) }, exitCode: waitExitCodes[outcome] }
}

async function present(
  target: Target,
  name: string,
  latest: LatestRevision,
  { out, overwrite = false }: PullOptions,
): Promise<Output> {
  const review = await fetchReview(target, latest)
  if (out !== undefined) await writeOut(target, latest, out, overwrite)
  const differs = await fileDiffers(target, latest)
  const fileNote = differs
    ? `Line numbers are those of this revision; ${name} differs from it.`
    : target.binding && `Line numbers are those of ${name}.`
  return { text: reviewText(review, fileNote), json: { ...reviewJson(review), fileDiffers: target.binding && differs } }
}

async function fileDiffers({ binding }: Target, { file }: LatestRevision): Promise<boolean> {
  if (!binding) return false
  return (await readPlanFile(binding.file).then(contentHash, () => undefined)) !== contentHash(file)
}
