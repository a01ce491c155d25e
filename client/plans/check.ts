// Whether files are a Plan that its reviewers have approved. With a link, this needs no state on the laptop.
import { isDeepStrictEqual } from 'node:util'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { markdownName, packBundle, unpackBundle } from '../../protocol/plans/bundle.ts'
import { looksLikeLink } from '../../protocol/plans/link.ts'
import { isWldRecord } from '../../protocol/plans/payload.ts'
import type { PlanFile } from '../../protocol/plans/plan-file.ts'
import { type ApprovalRule, type Judgement, judge, outcomeUnder } from '../../protocol/review/approval-rule.ts'
import type { ClientContext } from '../context.ts'
import { serverUrl } from '../find-server.ts'
import { openLink, parseTypedLink, type Target } from '../target.ts'
import { describeDifference, differencesFrom } from './differences.ts'
import { type LocalPlan, readLocalPlan } from './local-plan.ts'
import { openPlan } from './open.ts'
import { trackedFiles } from './repository.ts'
import { fetchReviewState, type ReviewState } from './review.ts'
import type { WaitOptions } from './wait.ts'

export interface PlanSource {
  /** Names the Plan, in place of what this laptop has recorded for the path. */
  link?: string
  /** The only server to ask. Whoever supplies a link could otherwise name a server that vouches for anything. */
  server?: string
}

export async function openPinned(context: ClientContext, path: string, { link, server }: PlanSource): Promise<Target> {
  const target = link === undefined ? await openPlan(context, path) : await openLink(context, parseTypedLink(link))
  if (server === undefined) return target
  return { ...target, ...(await openLink(context, { ...target.link, server: serverUrl(server, '--server') })) }
}

export async function checkPlan(
  context: ClientContext,
  paths: [string, ...string[]],
  source: PlanSource,
  rule: ApprovalRule,
): Promise<Judgement & { local: LocalPlan }> {
  if (paths.some(looksLikeLink)) {
    throw new Failure('bad_option', "Give the Plan's file or folder to compare, and its link with --link.")
  }
  const target = await openPinned(context, paths[0], source).catch((error) => {
    if (!hasCode(error, 'not_shared', 'wld_bound')) throw error
    throw new Failure('not_shared', `This laptop has no link for ${paths[0]}. Give one with --link.`)
  })
  if (target.link.isSession) throw new Failure('is_session', 'That is a Session, which has no verdicts.')
  const local = await readLocalPlan(paths.length === 1 ? (target.binding?.paths ?? paths) : paths)
  try {
    const state = await fetchReviewState(target)
    const { reasons, approvals } = judge(state, rule)
    const all = [...(await mismatchesOf(local, state)), ...reasons]
    return { passed: all.length === 0, reasons: all, approvals, local }
  } catch (error) {
    if (!hasCode(error, 'forbidden', 'not_found')) throw error
    return { passed: false, reasons: [`${target.link.server} says: ${messageOf(error)}`], approvals: [], local }
  }
}

/** The rule of `checkPlan`, for a wait. Without `paths`, no files are compared. */
export function decideBy(rule: ApprovalRule, paths: string[] | undefined): WaitOptions['decide'] {
  return async (state) => {
    const local = paths && (await readLocalPlan(paths))
    return local && (await mismatchesOf(local, state)).length > 0 ? 'file_differs' : outcomeUnder(rule, state)
  }
}

/** Says in sentences how the files differ from the latest revision. */
async function mismatchesOf(local: LocalPlan, state: ReviewState): Promise<string[]> {
  return [...changesOf(local, state), ...(await unseenFiles(local))]
}

/** Markdown that is hidden or ignored is in no revision. If git tracks it, it would be merged with the Plan, unread. */
async function unseenFiles({ folder, contents }: LocalPlan): Promise<string[]> {
  const places = contents.leftOut.filter(({ path }) => path.endsWith('/') || markdownName.test(path))
  if (places.length === 0) return []
  const isLeftOut = (file: string): boolean =>
    places.some(({ path }) => (path.endsWith('/') ? file.startsWith(path) : file === path))
  return (await trackedFiles(folder))
    .filter((file) => markdownName.test(file) && isLeftOut(file))
    .map((file) => `${file} is tracked by git, but cannot be shared, so no reviewer saw it. Move it out of the Plan.`)
}

function changesOf(local: LocalPlan, { file, isFromWld }: ReviewState): string[] {
  if (!isFromWld) return differencesFrom(local, file).map(describeDifference)
  // wld sends no images of its own, trims the text, and writes the front matter anew or keeps it in another file.
  const holdsImages = unpackBundle(file.body).images.length > 0
  const differences = differencesFrom({ ...local, file: trimmed(local.file) }, trimmed(file))
  const [ours, theirs] = [reviewedFacts(local.file), reviewedFacts(file)]
  const sentences = differences.filter(({ isImage }) => holdsImages || !isImage).map(describeDifference)
  if (local.file.preface.trim() && !isDeepStrictEqual(ours, theirs)) {
    sentences.push('The front matter differs from that of the latest revision.')
  }
  return sentences
}

function trimmed({ body }: PlanFile): PlanFile {
  const { files, images } = unpackBundle(body)
  const bundle = { files: files.map(({ path, text }) => ({ path, text: text.trim() })), images }
  return { metadata: {}, preface: '', body: packBundle(bundle) }
}

/** The front matter without what wld changes by itself when it shares or pulls. */
function reviewedFacts({ metadata }: PlanFile): object {
  const { createdAt, updatedAt, ...rest } = metadata
  return Object.fromEntries(Object.entries(rest).filter((entry) => !isWldRecord(entry)))
}
