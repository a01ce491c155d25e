import { dirname, resolve } from 'node:path'
import { type Cipher, createCipher } from '../protocol/encryption.ts'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { createSpace, SpaceClient } from '../protocol/plans/client.ts'
import { looksLikeLink, type PlanLink, parseLink } from '../protocol/plans/link.ts'
import type { Space } from '../protocol/plans/replies.ts'
import { shellWord } from '../protocol/team/shell-word.ts'
import {
  type Binding,
  bindingsOf,
  type FileRecord,
  findRecord,
  linkOf,
  missingBindings,
  type PendingShare,
  reinstate,
  setAside,
} from './bindings.ts'
import { readConnection } from './connection.ts'
import type { ClientContext } from './context.ts'

/** The space that a file or a link names. */
export interface Target {
  link: PlanLink
  client: SpaceClient
  cipher: Cipher
  /** Set if a file named the space. */
  binding?: Binding
  /** The real path of a file that named the space through wld's records. Such a target has no `binding`. */
  wldFile?: string
}

export type BoundTarget = Target & { binding: Binding }

export async function openTarget(context: ClientContext, fileOrLink: string): Promise<Target> {
  if (looksLikeLink(fileOrLink)) return openLink(context, parseTypedLink(fileOrLink))
  return openBinding(context, await requireBinding(context, fileOrLink))
}

/**
 * Opens a target for a maintainer's command. A Session's sharer is shown only the reviewer link, and no file names a
 * Plan that was set aside. In both cases any link to the space stands for the maintainer link that this laptop keeps.
 */
export async function openToMaintain(context: ClientContext, fileOrLink: string): Promise<Target> {
  const target = await openTarget(context, fileOrLink)
  if (target.binding) return target
  const { current, earlier } = await bindingsOf(context, target.link)
  const own = [...(target.link.isSession ? current : []), ...earlier].find((it) => it.maintainerCapability)
  return own ? openBinding(context, own) : target
}

export async function openBinding(context: ClientContext, binding: Binding): Promise<BoundTarget> {
  return { ...(await openLink(context, linkOf(binding))), binding }
}

export async function openLink({ send }: Pick<ClientContext, 'send'>, link: PlanLink): Promise<Target> {
  return { link, client: new SpaceClient(send, link), cipher: await createCipher(link.key) }
}

export function parseTypedLink(text: string): PlanLink {
  if (/#key=[\w-]{43}$/.test(text)) {
    throw new Failure(
      'link_cut_short',
      'The link is cut short after its key. Put it in quotes: a shell cuts it at "&".',
    )
  }
  return parseLink(text)
}

/** Sends a saved share, and returns the space that it made, now or on an earlier try. */
export async function sendShare(
  { send, home }: ClientContext,
  { server, requestId, request }: PendingShare,
): Promise<Space> {
  // The device token lets a laptop share from any network. It is shown only to the server that issued it.
  const connection = await readConnection(home)
  return createSpace(send, server, requestId, request, connection?.server === server ? connection.token : undefined)
}

/** Returns undefined if the server says that it has no such space. */
export async function findSpace({ send }: ClientContext, binding: Binding): Promise<Space | undefined> {
  return new SpaceClient(send, linkOf(binding)).space().catch((error) => {
    if (hasCode(error, 'not_found')) return undefined
    throw error
  })
}

/**
 * Finds a file's record. A server that was started on an empty volume answers 404 for spaces that still exist. So if
 * the file has no space now, and one that was missing has come back, the file is bound to that one again.
 */
export async function currentRecord(context: ClientContext, path: string): Promise<FileRecord | undefined> {
  const [record, missing] = [await findRecord(context, path), await missingBindings(context, path)]
  if (missing.length === 0 || record?.state === 'pending') return record
  // A failure other than 404 proves nothing. The caller meets it again, and reports it.
  if (record && (await findSpace(context, record).catch(() => true))) return record
  for (const binding of missing) {
    if (!(await findSpace(context, binding).catch(() => false))) continue
    if (record) await setAside(context, { ...record, isMissing: true })
    return reinstate(context, binding)
  }
  return record
}

/** `otherwise` ends the advice for a file that is not shared. */
export async function requireBinding(
  context: ClientContext,
  path: string,
  otherwise = ', or give a link',
): Promise<Binding> {
  const record = await currentRecord(context, path)
  if (record?.state === 'shared') return record
  const shareCommand = (isSession?: boolean): string =>
    `planhouse ${isSession ? 'session share' : 'share'} ${shellWord(path)}`
  if (record)
    throw new Failure('share_pending', `Sharing ${path} did not finish. Run: ${shareCommand(record.isSession)}`)

  const { readPlanFile, refuseIfWldShared } = await import('./plans/local-file.ts')
  // A file that is no Plan is simply not shared, whatever else is wrong with it.
  const file = await readPlanFile(path).catch((error: Failure) => error)
  const above = await sharedFolderAbove(context, path)
  if (above) throw new Failure('not_shared', `${path} lies in ${above}, which is shared as one Plan. Name that folder.`)
  if (hasCode(file, 'no_file') || looksLikeLink(path)) throw file
  if (!(file instanceof Error))
    await refuseIfWldShared(context, path, file, 'Use wld, or give its link in place of the file.')
  const command = shareCommand(hasCode(file, 'is_session'))
  throw new Failure('not_shared', `${path} is not shared from this laptop. Run "${command}"${otherwise}.`)
}

async function sharedFolderAbove(context: ClientContext, path: string): Promise<string | undefined> {
  const folder = dirname(resolve(path))
  if (folder === dirname(folder)) return undefined
  return (await findRecord(context, folder)) ? folder : sharedFolderAbove(context, folder)
}

/** Adds the way out for a file that is bound to a server that is gone, or by a link that may not delete. */
export function withForgetAdvice(error: unknown, path: string | undefined): unknown {
  if (!path || !hasCode(error, 'forbidden', 'unreachable', 'not_a_plan_server', 'wrong_path')) return error
  const advice = `To drop this laptop's keys and leave the server alone, run: planhouse unshare ${shellWord(path)} --forget`
  return new Failure((error as Failure).code, `${messageOf(error)}\n${advice}`)
}

/** Runs a request that RunWield's own server lacks, so that its 404 for the route is not taken for a deleted Plan. */
export async function onPlanhouse<T>({ client, link }: Target, request: Promise<T>): Promise<T> {
  try {
    return await request
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error
    await client.space()
    throw new Failure('not_planhouse', `${link.server} is not a Planhouse server, and cannot do this.`)
  }
}
