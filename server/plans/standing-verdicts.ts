// Each person has at most one standing verdict on a Plan. Only they can end it, or else their removal does.
import { recordDecision } from '../../db/decisions.ts'
import { type CommentRow, updateComments } from '../../db/plans/comments.ts'
import { findStandingVerdict } from '../../db/plans/participants.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { NewComment } from '../../protocol/plans/requests.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Context } from '../context.ts'
import type { Access } from './access.ts'
import { editSpace, type SpaceEdit } from './space-edit.ts'

const notSignedIn = (): Refusal => new Refusal('sign_in_required', 'Your sign-in has ended. Sign in again.')

/** Refuses a comment whose author expects it to be verified, if the server cannot vouch for it. */
export function checkAttestation({ personId, verdictOn, decision }: NewComment, person: Named | undefined): void {
  if (personId && personId !== person?.id) throw notSignedIn()
  if (person && Boolean(verdictOn) !== Boolean(decision)) {
    throw new Refusal('bad_request', 'A signed-in verdict takes both "verdictOn" and "decision". Reload the page.')
  }
}

/** Makes a stored comment its person's standing verdict, unless it approves an earlier revision than they last judged. */
export async function makeStanding(
  edit: SpaceEdit,
  comment: CommentRow,
  person: Named,
  { decision, revision }: { decision: NonNullable<CommentRow['standing']>; revision: number },
): Promise<void> {
  const { id, spaceId, version, createdAt } = comment
  const earlier = await findStandingVerdict(edit.tx, spaceId, person.id)
  if (decision === 'approve' && revision < (earlier?.verdictOn ?? 0)) return
  if (earlier) await endStanding(edit, earlier, version, createdAt)
  comment.standing = decision
  await updateComments(edit.tx, [id], { standing: decision })
  if (decision === 'approve') return
  const request = { subject: id, spaceId, personId: person.id, personName: person.name, revision }
  await recordDecision(edit.tx, createdAt, { kind: 'request_for_changes_made', ...request })
}

export async function endStanding({ tx }: SpaceEdit, verdict: CommentRow, version: number, at: Date): Promise<void> {
  await updateComments(tx, [verdict.id], { standing: null, version })
  if (verdict.standing !== 'request_changes') return
  await recordDecision(tx, at, { kind: 'request_for_changes_ended', subject: verdict.id })
}

/** This works in a closed space too, because a verdict still decides a merge then. It can be repeated. */
export function withdrawVerdict(context: Context, access: Access, person: Named | undefined): Promise<void> {
  if (!person) throw notSignedIn()
  return editSpace(context, access, async (space, edit) => {
    const verdict = await findStandingVerdict(edit.tx, space.id, person.id)
    if (!verdict) return
    const at = edit.record(space)
    await endStanding(edit, verdict, space.version, at)
  })
}
