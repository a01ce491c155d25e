import { neverConnected, send } from '../../client/transport.ts'
import { randomId } from '../../protocol/encryption.ts'
import { Failure, hasCode, Refusal } from '../../protocol/errors.ts'
import { createSpace } from '../../protocol/plans/client.ts'
import { formatLink, type Scope, uuidPattern } from '../../protocol/plans/link.ts'
import { prepareSpace } from '../../protocol/plans/new-space.ts'
import type { PlanFile } from '../../protocol/plans/plan-file.ts'
import type { Space } from '../../protocol/plans/replies.ts'
import { parseExpiry } from '../durations.ts'
import { localTime } from '../team/format.ts'
import { type Output, printNote, table } from '../terminal.ts'
import {
  type Binding,
  beginRecord,
  canonicalPath,
  findRecord,
  forgetRecord,
  type PendingShare,
  saveRecord,
} from './bindings.ts'
import { deviceTokenFor, findServer, noServer, serverUrl } from './find-server.ts'
import { contentHash, payloadOf, readPlanFile, refuseIfWldBound } from './local-file.ts'
import { pushFile, refuseIfSession } from './push.ts'
import { openBinding, withWayOut } from './target.ts'

interface ShareOptions {
  server?: string
  expires?: string
}

export async function share(path: string, options: ShareOptions): Promise<Output> {
  const file = await readPlanFile(path)
  refuseIfWldBound(file, path, 'Use "wld plans push" to send changes.')
  const expiresAt = options.expires === undefined ? undefined : parseExpiry(options.expires, new Date())
  const chosenServer = options.server === undefined ? undefined : serverUrl(options.server, '--server')

  const record = await findRecord(path)
  if (record) {
    refuseIfSession(record)
    const wanted = { ...options, server: chosenServer }
    const output = await (record.state === 'shared'
      ? shareAgain(record, path, file, wanted)
      : resume(record, path, file, wanted))
    if (output) return output
    await forgetRecord(record)
  }

  const realPath = await canonicalPath(path)
  const { server, isGuess } = await findServer(options.server, realPath)
  // The server sees the id, so the file's own is used only if it is a UUID, which says nothing.
  const planId = uuidPattern.test(String(file.metadata.planId)) ? String(file.metadata.planId) : randomId()
  const pending: PendingShare = {
    format: 1,
    state: 'pending',
    file: realPath,
    server,
    contentHash: contentHash(file),
    expires: options.expires,
    ...(await prepareSpace(payloadOf(file, path, planId), expiresAt?.toISOString())),
  }
  if (!(await beginRecord(pending))) return share(path, options)
  try {
    return present(...(await complete(pending)))
  } catch (error) {
    const wasNotTaken = neverConnected(error) || (error instanceof Refusal && ![500, 503].includes(error.status))
    const isAbsent = neverConnected(error) || hasCode(error, 'not_a_plan_server')
    if (wasNotTaken || (isGuess && isAbsent)) await forgetRecord(pending)
    throw isGuess && isAbsent ? noServer(server) : error
  }
}

/** Sends the saved request, and binds the file to the space that it made, now or on an earlier try. */
async function complete(pending: PendingShare): Promise<[Binding, Space]> {
  const { requestId, request, ...kept } = pending
  const space = await createSpace(send, pending.server, requestId, request, await deviceTokenFor(pending.server))
  const binding: Binding = { ...kept, state: 'shared', spaceId: space.spaceId, revision: 1, sharedHere: true }
  if (
    request.fixedExpiresAt &&
    !(space.expiresAt && Date.parse(space.expiresAt) <= Date.parse(request.fixedExpiresAt))
  ) {
    await (await openBinding(binding)).client.delete()
    await forgetRecord(pending)
    throw new Failure(
      'no_expiry',
      `${pending.server} ignores --expires, so the Plan was removed again. Share it without.`,
    )
  }
  await saveRecord(binding)
  return [binding, space]
}

/** Finishes a share whose reply was lost. Undefined if a new one should be made in its place. */
async function resume(
  pending: PendingShare,
  path: string,
  file: PlanFile,
  options: ShareOptions,
): Promise<Output | undefined> {
  if ((options.server ?? pending.server) !== pending.server) return undefined
  const completed = await complete(pending).catch((error) => {
    // These show that the saved request has no space and never will.
    if (!hasCode(error, 'shared_space_gone', 'bad_request', 'request_too_large', 'not_a_plan_server')) throw error
  })
  if (!completed) return undefined
  const [binding, space] = completed
  const target = await openBinding(binding)
  if (wantsOtherExpiry(options, pending)) {
    await target.client.delete()
    return undefined
  }
  if (contentHash(file) !== binding.contentHash) await pushFile(target, path, file, false)
  return present(binding, space)
}

/** Prints the links of a file that is already shared. Undefined if its space is gone. */
async function shareAgain(
  binding: Binding,
  path: string,
  file: PlanFile,
  options: ShareOptions,
): Promise<Output | undefined> {
  let space: Space
  try {
    space = await (await openBinding(binding)).client.space()
  } catch (error) {
    if (hasCode(error, 'not_found')) return undefined
    throw withWayOut(error, path)
  }
  if ((options.server ?? binding.server) !== binding.server || wantsOtherExpiry(options, binding)) {
    throw new Failure(
      'already_shared',
      `${path} is already shared on ${binding.server}, and its server and expiry are fixed. First run: planhouse unshare ${path}`,
    )
  }
  const changed = contentHash(file) === binding.contentHash ? '' : ` It has changed since; run: planhouse push ${path}`
  printNote(`${path} is already shared.${changed}`)
  return present(binding, space)
}

function wantsOtherExpiry({ expires }: ShareOptions, record: Binding | PendingShare): boolean {
  return expires !== undefined && expires !== (record.expires ?? 'never')
}

function present(binding: Binding, { expiresAt }: Space): Output {
  const url = (capability: string | undefined, role: Scope): string | undefined =>
    capability && formatLink({ ...binding, capability }, role)
  const reviewerUrl = url(binding.reviewerCapability, 'reviewer')
  const maintainerUrl = url(binding.maintainerCapability, 'maintainer')
  if (reviewerUrl && maintainerUrl)
    printNote('Give reviewers the reviewer link. Keep the maintainer link: it can push, close and delete.')
  const rows = Object.entries({
    Reviewer: reviewerUrl,
    Maintainer: maintainerUrl,
    Expires: expiresAt && localTime(expiresAt),
  })
  return {
    json: { reviewerUrl, maintainerUrl, expiresAt },
    text: table(rows.flatMap(([name, value]) => (value ? [[`${name}:`, value]] : []))),
  }
}
