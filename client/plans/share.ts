import { randomId } from '../../protocol/encryption.ts'
import { Failure, hasCode, messageOf, Refusal } from '../../protocol/errors.ts'
import { uuidPattern } from '../../protocol/plans/link.ts'
import { prepareSpace } from '../../protocol/plans/new-space.ts'
import type { Space } from '../../protocol/plans/replies.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import {
  type Binding,
  beginRecord,
  type FileRecord,
  forgetRecord,
  type PendingShare,
  reinstate,
  saveRecord,
  setAside,
  toBinding,
} from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { findServer, noServer, type ServerProject, serverUrl } from '../find-server.ts'
import { canonicalPath } from '../read-file.ts'
import { currentRecord, findSpace, openBinding, sendShare, withForgetAdvice } from '../target.ts'
import { neverConnected } from '../transport.ts'
import { contentHash, refuseIfSession, refuseIfWldShared } from './local-file.ts'
import { type LocalPlan, type PlanContents, payloadOf, readLocalPlan, standardInput } from './local-plan.ts'
import { findNamed, severalPlans } from './named-plan.ts'
import { type PushOptions, pushFile } from './push.ts'
import { fetchPayload } from './revisions.ts'
import { uploadImages } from './upload-images.ts'

export interface SharePlanOptions extends Omit<PushOptions, 'to' | 'force'>, Pick<ServerProject, 'confirmServer'> {
  server?: string
  /** The expiry as the user typed it, and the time that it means. "never" has no time. */
  expires?: { text: string; at: Date | undefined }
  /** Makes a separate Plan even if the file is already shared. */
  asNew?: boolean
}

interface SharedText {
  binding: Binding
  space: Space
  /** Set if the file was already shared, so that nothing was uploaded. */
  already?: 'unchanged' | 'changed'
  /** The file's binding until now, whose keys are kept. */
  earlier?: Binding
}

export interface SharedPlan extends SharedText {
  contents: PlanContents
}

/** Shares a file, several or a folder. It is safe to repeat: they get one space, whatever happened to earlier tries. */
export async function sharePlan(
  context: ClientContext,
  given: string | string[],
  options: SharePlanOptions,
): Promise<SharedPlan> {
  const paths = [given].flat()
  const { path, record, isAmbiguous } = await findNamed(context, paths)
  const known = options.asNew ? undefined : record
  if (isAmbiguous && known) throw severalPlans(paths, 'To share them as one more, add --new.')
  const plan = await readLocalPlan((paths.length === 1 && known?.paths) || paths, options)
  await refuseIfWldShared(context, path, plan.file, 'Use "wld plans push" to send changes.')
  const shared = await shareText(context, path, plan, options)
  if (shared.already === 'changed' || !shared.binding.maintainerCapability)
    return { ...shared, contents: plan.contents }
  // A repeat also sends the images that an interrupted share left out.
  const contents = await uploadImages(await openBinding(context, shared.binding), plan).catch((error: Failure) => {
    const advice = `The text is shared, but not all its images. To send the rest, run: planhouse share ${shellWord(path)}`
    throw new Failure(error.code, `${messageOf(error)}\n${advice}`)
  })
  return { ...shared, contents }
}

async function shareText(
  context: ClientContext,
  path: string,
  plan: LocalPlan,
  given: SharePlanOptions,
): Promise<SharedText> {
  const options = { ...given, server: given.server === undefined ? undefined : serverUrl(given.server, '--server') }
  const record = await currentRecord(context, path)
  if (!record) return shareFirst(context, path, plan, options)
  refuseIfSession(record)
  if (record.state === 'pending') {
    return (await resume(context, record, path, plan, options)) ?? shareFirst(context, path, plan, options)
  }
  if (options.asNew)
    return shareFirst(context, path, plan, { ...options, server: options.server ?? record.server }, record)

  const space = await findSpace(context, record).catch((error) => Promise.reject(withForgetAdvice(error, path)))
  if (!space) return shareFirst(context, path, plan, options, { ...record, isMissing: true })
  if (wantsOtherServer(options, record) || wantsOtherExpiry(options, record)) {
    throw new Failure(
      'already_shared',
      `${path} is already shared on ${record.server}, and its server and expiry are fixed. Add --new, or first run: planhouse unshare ${shellWord(path)}`,
    )
  }
  const isSame = contentHash(plan.file) === record.contentHash && (await hasTitle(context, record, space, options))
  if (!isSame && path === standardInput) return shareText(context, path, plan, { ...options, asNew: true })
  return { binding: record, space, already: isSame ? 'unchanged' : 'changed' }
}

async function hasTitle(
  context: ClientContext,
  binding: Binding,
  space: Space,
  { title }: SharePlanOptions,
): Promise<boolean> {
  return !title || title === (await fetchPayload(await openBinding(context, binding), space.latestRevision)).title
}

/** Makes a new space for the file, in place of the `earlier` one if it has one. */
async function shareFirst(
  context: ClientContext,
  path: string,
  plan: LocalPlan,
  options: SharePlanOptions,
  earlier?: Binding,
): Promise<SharedText> {
  const realPath = await canonicalPath(path)
  const project = { folder: plan.folder, confirmServer: options.confirmServer }
  const found = await findServer(context, options.server, project)
  const { server, isGuess } = found.isGuess && earlier ? { server: earlier.server, isGuess: false } : found
  await options.beforeUpload(plan)
  // The server sees the id, so the file's own is used only if it is a UUID, which says nothing.
  const ownId = String(plan.file.metadata.planId)
  const planId = uuidPattern.test(ownId) ? ownId : randomId()
  const pending: PendingShare = {
    format: 1,
    state: 'pending',
    file: realPath,
    ...plan.group,
    server,
    contentHash: contentHash(plan.file),
    expires: options.expires?.text,
    ...(await prepareSpace(payloadOf(plan, planId, options.title), options.expires?.at?.toISOString())),
  }
  if (earlier) await setAside(context, earlier)
  if (!(await beginRecord(context, pending))) return shareText(context, path, plan, { ...options, asNew: false })
  try {
    return { ...(await complete(context, pending)), earlier }
  } catch (error) {
    const isAbsent = neverConnected(error) || hasCode(error, 'not_a_plan_server')
    const wasRefused = hasCode(error, 'no_expiry') || (error instanceof Refusal && ![500, 503].includes(error.status))
    // This first try made no space, and no link with its keys has been shown.
    if (wasRefused || neverConnected(error) || ((isGuess || earlier) && isAbsent)) {
      await (earlier ? reinstate(context, earlier) : forgetRecord(context, pending))
    }
    throw isGuess && isAbsent ? noServer(server) : error
  }
}

/** Sends the saved request, and binds the file to its space. */
async function complete(context: ClientContext, pending: PendingShare): Promise<SharedText> {
  const { server, request } = pending
  const space = await sendShare(context, pending)
  const binding = toBinding(pending, space.spaceId, 1)
  const { fixedExpiresAt } = request
  if (fixedExpiresAt && !(space.expiresAt && Date.parse(space.expiresAt) <= Date.parse(fixedExpiresAt))) {
    await (await openBinding(context, binding)).client.delete()
    await forgetRecord(context, pending)
    throw new Failure('no_expiry', `${server} ignores --expires, so the Plan was removed again. Share it without.`)
  }
  await saveRecord(context, binding)
  return { binding, space }
}

/** Finishes a share whose reply was lost. Returns undefined if a new share must be made in its place. */
async function resume(
  context: ClientContext,
  pending: PendingShare,
  path: string,
  plan: LocalPlan,
  options: SharePlanOptions,
): Promise<SharedText | undefined> {
  const finish = (): Promise<SharedText | undefined> =>
    complete(context, pending).catch((error) => {
      if (hasCode(error, 'shared_space_gone', 'bad_request', 'request_too_large', 'not_a_plan_server')) return undefined
      throw error
    })
  const shared = wantsOtherServer(options, pending) ? undefined : await finish()
  if (!shared) {
    // The first try may have made a space after all, so its keys are kept.
    await setAside(context, pending)
    return undefined
  }
  const target = await openBinding(context, shared.binding)
  if (wantsOtherExpiry(options, pending)) {
    await target.client.delete()
    await forgetRecord(context, pending)
    return undefined
  }
  if (contentHash(plan.file) !== pending.contentHash) await pushFile(context, target, path, plan, options)
  return shared
}

function wantsOtherServer({ server }: SharePlanOptions, record: FileRecord): boolean {
  return server !== undefined && server !== record.server
}

function wantsOtherExpiry({ expires }: SharePlanOptions, record: FileRecord): boolean {
  return expires !== undefined && expires.text !== (record.expires ?? 'never')
}
