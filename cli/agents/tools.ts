// What each MCP tool does, and how it words its result.
import { agentAuthor, refuseSecrets, type Submission, submitPlan } from '../../client/agent/submit.ts'
import { verdictRuleFor } from '../../client/agent/verdict.ts'
import { reachablePath, type Workplace } from '../../client/agent/workplace.ts'
import { applySuggestions } from '../../client/plans/apply.ts'
import { refuseIfSession } from '../../client/plans/local-file.ts'
import { openPlan } from '../../client/plans/open.ts'
import { markRead } from '../../client/plans/read-marks.ts'
import { addReply, resolveThreads } from '../../client/plans/respond.ts'
import { fetchReview, fileDiffers, type Review, type ReviewState } from '../../client/plans/review.ts'
import { waitForVerdict } from '../../client/plans/wait.ts'
import type { Target } from '../../client/target.ts'
import { counted } from '../../protocol/counted.ts'
import type { DecryptedComment } from '../../protocol/review/comment.ts'
import { isBareReminder } from '../../protocol/review/threads.ts'
import { outcomeOf } from '../../protocol/review/verdicts.ts'
import { contentsText } from '../plans/contents.ts'
import { invitation } from './links.ts'
import { endings, quotedReview } from './quoted-review.ts'

export interface ToolCall extends Workplace {
  /** The ids of the comments that this agent has been shown. */
  handedOver: Set<string>
  signal: AbortSignal
}

/** Codex's scripts give up on a call after 30 seconds. */
export const longestWaitSeconds = 25

const notYetApproved =
  'The Plan is NOT approved, whatever the review below says. That takes a reviewer who is signed in and is not its author, and no standing request for changes.'

type Input<More = unknown> = More & { path: string }

export async function share(call: ToolCall, { path, title, note }: Input<Omit<Submission, 'text'>>): Promise<string> {
  const { binding, revision, change, contents, resolved } = await submitPlan(call, path, { title, note })
  const lines = [
    change === 'unchanged' ? `Unchanged since revision ${revision}.` : `Shared revision ${revision}.`,
    resolved.length > 0 && `It carries ${counted(resolved.length, 'suggestion')}, now resolved.`,
    contentsText(contents),
    `Give the user this link, then call wait: ${await invitation(call.context, binding)}`,
  ]
  return lines.filter(Boolean).join('\n')
}

export async function readReview(call: ToolCall, { path, page }: Input<{ page: number }>): Promise<string> {
  const target = await open(call, path)
  const review = await fetchReview(target)
  const warning = (await fileDiffers(target, review)) ? `${endings.file_differs}\n\n` : ''
  return warning + (await handOver(call, target, review, page))
}

export async function wait(call: ToolCall, { path, seconds }: Input<{ seconds: number }>): Promise<string> {
  const { handedOver, signal } = call
  const target = await open(call, path)
  const decide = await verdictRuleFor(call.context)
  const unread = ({ comments, space }: ReviewState): DecryptedComment[] =>
    comments.filter((comment) => !handedOver.has(comment.id) && needsReading(comment, space.latestRevision))
  const timeoutMs = Math.min(seconds, longestWaitSeconds) * 1000
  const { outcome, review } = await waitForVerdict(target, { timeoutMs, signal, decide, unread })
  if (outcome === 'timed_out') return `${review ? endings.timed_out : 'The server is away.'} Call wait again.`
  if (outcome === 'file_differs') return `${endings.file_differs} Call share, or read_review.`
  // The agent never gets the result of a call that it has cancelled.
  signal.throwIfAborted()
  return review ? `${endings[outcome]}\n\n${await handOver(call, target, review)}` : endings[outcome]
}

export async function reply(
  call: ToolCall,
  input: Input<{ id: string; text: string; resolve?: boolean }>,
): Promise<string> {
  const target = await open(call, input.path)
  await refuseSecrets(call, [{ path: '', text: input.text }], 'the reply')
  const { resolved } = await addReply(call.context, target, await agentAuthor(call), input.id, input.text, input)
  return resolved ? 'Replied, and resolved the thread.' : 'Replied.'
}

export async function resolve(call: ToolCall, { path, ids }: Input<{ ids: string[] }>): Promise<string> {
  return `Resolved ${counted((await resolveThreads(await open(call, path), ids)).length, 'thread')}.`
}

export async function apply(call: ToolCall, { path, ids }: Input<{ ids: string[] }>): Promise<string> {
  const applied = await applySuggestions(await open(call, path), ids, { mayWrite: (file) => reachablePath(call, file) })
  const lines = applied.map(
    ({ path, line, changed }) => `${changed ? 'Changed' : 'Already applied:'} ${path}, line ${line}.`,
  )
  return [...lines, 'Reviewers see this with the next revision.'].join('\n')
}

async function open(call: ToolCall, path: string): Promise<Target> {
  const target = await openPlan(call.context, await reachablePath(call, path))
  refuseIfSession(target.link)
  return target
}

function needsReading(comment: DecryptedComment, latestRevision: number): boolean {
  const { payload, resolved, revision } = comment
  if (!payload || payload.byAgent) return false
  return payload.verdict ? revision === latestRevision : !resolved && !isBareReminder(comment)
}

async function handOver(
  { context, handedOver }: ToolCall,
  target: Target,
  review: Review,
  page?: number,
): Promise<string> {
  const text = quotedReview(review, target.binding, page)
  for (const { id } of review.comments) handedOver.add(id)
  await markRead(context, target, review)
  const isDiscounted = outcomeOf(review.verdicts) === 'approve' && !(await verdictRuleFor(context))(review)
  return isDiscounted ? `${notYetApproved}\n\n${text}` : text
}
