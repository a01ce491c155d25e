import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import type { ClientContext } from '../context.ts'
import { fetchDiscussion } from '../discussion.ts'
import type { Target } from '../target.ts'
import { resolveCarried } from './carried.ts'
import { findNamed } from './named-plan.ts'
import { openPlan } from './open.ts'
import { type Pushed, type PushOptions, pushPlan } from './push.ts'
import { addNote, checkWords, type Note } from './respond.ts'
import { fetchReviewState, fileDiffers } from './review.ts'

export interface Revised extends Pushed {
  /** The threads whose suggestions the revision carries, and which are therefore resolved. */
  resolved: string[]
}

/**
 * Pushes a Plan, adds the note to its revision, and resolves the suggestions that it carries. It does the last two
 * even if there is nothing new to push, so that it can finish an interrupted try, or a push by wld.
 */
export async function revisePlan(
  context: ClientContext,
  given: string | string[],
  { note, ...options }: PushOptions & { note?: Note },
): Promise<Revised> {
  if (note) checkWords(note)
  const { path } = await findNamed(context, [given].flat())
  const pushed = await pushPlan(context, given, options).catch((error) => pushedByWld(context, path, error))
  try {
    const target = await openPlan(context, path)
    const discussion = await fetchDiscussion(target)
    if (note) await addNote(context, target, discussion, pushed.revision, note)
    return { ...pushed, resolved: await resolveCarried(target, discussion) }
  } catch (error) {
    if (!pushed.changed) throw error
    const cause = `Revision ${pushed.revision} was pushed, but its note and suggestions were not settled: ${messageOf(error)}`
    throw new Failure('push_unfinished', `${cause}\nTo finish, push again.`)
  }
}

/** wld would refuse its Plan after anyone else's push, so only a file that wld has pushed already gets past this. */
async function pushedByWld(context: ClientContext, path: string, refusal: unknown): Promise<Pushed> {
  const target: Target | undefined = hasCode(refusal, 'wld_bound')
    ? await openPlan(context, path).catch(() => undefined)
    : undefined
  if (!target?.wldFile) throw refusal
  const state = await fetchReviewState(target)
  if (!(await fileDiffers(target, state))) return { revision: state.space.latestRevision, changed: false }
  throw new Failure(
    'wld_bound',
    `wld has shared ${path}, and must record each revision itself. Run "wld plans push", then this command again: it adds the note and resolves the suggestions that were applied.`,
  )
}
