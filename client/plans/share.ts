import { dirname } from 'node:path'
import { randomId } from '../../protocol/encryption.ts'
import { Failure, hasCode, Refusal } from '../../protocol/errors.ts'
import { createSpace } from '../../protocol/plans/client.ts'
import { uuidPattern } from '../../protocol/plans/link.ts'
import { prepareSpace } from '../../protocol/plans/new-space.ts'
import type { PlanFile } from '../../protocol/plans/plan-file.ts'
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
import { deviceTokenFor, findServer, noServer, type ServerProject, serverUrl } from '../find-server.ts'
import { canonicalPath } from '../read-file.ts'
import { currentRecord, findSpace, openBinding, withForgetAdvice } from '../target.ts'
import { neverConnected } from '../transport.ts'
import { contentHash, payloadOf, readPlanFile, refuseIfSession, refuseIfWldShared } from './local-file.ts'
import { type PushOptions, pushFile } from './push.ts'

export interface SharePlanOptions extends Pick<PushOptions, 'beforeUpload'>, Pick<ServerProject, 'confirmServer'> {
  server?: string
  /** The expiry as the user typed it, and the time that it means. "never" has no time. */
  expires?: { text: string; at: Date | undefined }
  /** Makes a separate Plan even if the file is already shared. */
  asNew?: boolean
}

export interface SharedPlan {
  binding: Binding
  space: Space
  /** Set if the file was already shared, so that nothing was uploaded. */
  already?: 'unchanged' | 'changed'
  /** The file's binding until now, whose keys are kept. */
  earlier?: Binding
}

/** Shares a file. It is safe to repeat: the file gets one space, whatever happened to earlier tries. */
export async function sharePlan(context: ClientContext, path: string, given: SharePlanOptions): Promise<SharedPlan> {
  const file = await readPlanFile(path)
  await refuseIfWldShared(context, path, file, 'Use "wld plans push" to send changes.')
  const options = { ...given, server: given.server === undefined ? undefined : serverUrl(given.server, '--server') }
  const record = await currentRecord(context, path)
  if (!record) return shareFirst(context, path, file, options)
  refuseIfSession(record)
  if (record.state === 'pending') {
    return (await resume(context, record, path, file, options)) ?? shareFirst(context, path, file, options)
  }
  if (options.asNew)
    return shareFirst(context, path, file, { ...options, server: options.server ?? record.server }, record)

  const space = await findSpace(context, record).catch((error) => Promise.reject(withForgetAdvice(error, path)))
  if (!space) return shareFirst(context, path, file, options, { ...record, isMissing: true })
  if (wantsOtherServer(options, record) || wantsOtherExpiry(options, record)) {
    throw new Failure(
      'already_shared',
      `${path} is already shared on ${record.server}, and its server and expiry are fixed. Add --new, or first run: planhouse unshare ${shellWord(path)}`,
    )
  }
  return { binding: record, space, already: contentHash(file) === record.contentHash ? 'unchanged' : 'changed' }
}

/** Makes a new space for the file, in place of the `earlier` one if it has one. */
async function shareFirst(
  context: ClientContext,
  path: string,
  file: PlanFile,
  options: SharePlanOptions,
  earlier?: Binding,
): Promise<SharedPlan> {
  const realPath = await canonicalPath(path)
  const project = { folder: dirname(realPath), confirmServer: options.confirmServer }
  const found = await findServer(context, options.server, project)
  const { server, isGuess } = found.isGuess && earlier ? { server: earlier.server, isGuess: false } : found
  await options.beforeUpload(file)
  // The server sees the id, so the file's own is used only if it is a UUID, which says nothing.
  const planId = uuidPattern.test(String(file.metadata.planId)) ? String(file.metadata.planId) : randomId()
  const pending: PendingShare = {
    format: 1,
    state: 'pending',
    file: realPath,
    server,
    contentHash: contentHash(file),
    expires: options.expires?.text,
    ...(await prepareSpace(payloadOf(file, path, planId), options.expires?.at?.toISOString())),
  }
  if (earlier) await setAside(context, earlier)
  if (!(await beginRecord(context, pending))) return sharePlan(context, path, { ...options, asNew: false })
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

/** Sends the saved request, and binds the file to the space that it made, now or on an earlier try. */
async function complete(context: ClientContext, pending: PendingShare): Promise<SharedPlan> {
  const { server, requestId, request } = pending
  const space = await createSpace(context.send, server, requestId, request, await deviceTokenFor(context, server))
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
  file: PlanFile,
  options: SharePlanOptions,
): Promise<SharedPlan | undefined> {
  const finish = (): Promise<SharedPlan | undefined> =>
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
  if (contentHash(file) !== pending.contentHash) await pushFile(context, target, path, file, options)
  return shared
}

function wantsOtherServer({ server }: SharePlanOptions, record: FileRecord): boolean {
  return server !== undefined && server !== record.server
}

function wantsOtherExpiry({ expires }: SharePlanOptions, record: FileRecord): boolean {
  return expires !== undefined && expires.text !== (record.expires ?? 'never')
}
