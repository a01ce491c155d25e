import { send } from '../../client/transport.ts'
import { type Cipher, createCipher } from '../../protocol/encryption.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { SpaceClient } from '../../protocol/plans/client.ts'
import { looksLikeLink, type PlanLink, parseLink } from '../../protocol/plans/link.ts'
import { type Binding, bindingsOf, findRecord, linkOf } from './bindings.ts'

/** The space that a command's FILE or LINK names. */
export interface Target {
  link: PlanLink
  client: SpaceClient
  cipher: Cipher
  /** Set if it was named by a file. */
  binding?: Binding
}

export async function openTarget(fileOrLink: string): Promise<Target> {
  if (looksLikeLink(fileOrLink)) return openLink(parseTypedLink(fileOrLink))
  return openBinding(await requireBinding(fileOrLink))
}

/** For a maintainer's command. Whoever shares a Session is given only a reader's link, so here that stands for theirs. */
export async function openToMaintain(fileOrLink: string): Promise<Target> {
  const target = await openTarget(fileOrLink)
  const [own] = target.link.isSession && !target.binding ? await bindingsOf(target.link) : []
  return own ? openBinding(own) : target
}

export function nounOf({ isSession }: PlanLink): string {
  return isSession ? 'Session' : 'Plan'
}

export async function openBinding(binding: Binding): Promise<Target & { binding: Binding }> {
  return { ...(await openLink(linkOf(binding))), binding }
}

export async function openLink(link: PlanLink): Promise<Target> {
  return { link, client: new SpaceClient(send, link), cipher: await createCipher(link.key) }
}

function parseTypedLink(text: string): PlanLink {
  if (/#key=[\w-]{43}$/.test(text)) {
    throw new Failure(
      'link_cut_short',
      'The link is cut short after its key. Put it in quotes: a shell cuts it at "&".',
    )
  }
  return parseLink(text)
}

export async function requireBinding(path: string, otherwise = ', or give a link'): Promise<Binding> {
  const record = await findRecord(path)
  if (record?.state === 'shared') return record
  const command = record?.isSession ? 'session share' : 'share'
  if (record) throw new Failure('share_pending', `Sharing ${path} did not finish. Run: planhouse ${command} ${path}`)
  const { readPlanFile, refuseIfWldBound } = await import('./local-file.ts')
  refuseIfWldBound(await readPlanFile(path), path, 'Use wld, or give its link in place of the file.')
  throw new Failure('not_shared', `${path} has not been shared from here. Run "planhouse share ${path}"${otherwise}.`)
}

/** A file would otherwise stay tied for good to a server that is gone, or to a link that may not delete. */
export function withWayOut(error: unknown, path: string | undefined): unknown {
  if (!path || !hasCode(error, 'forbidden', 'unreachable', 'not_a_plan_server', 'wrong_path')) return error
  const advice = `To untie ${path} from the server without deleting it, run: planhouse unshare ${path} --forget`
  return new Failure((error as Failure).code, `${messageOf(error)}\n${advice}`)
}

/** Runs a request that RunWield's own server lacks. Its 404 for the route must not read as "the Plan is gone". */
export async function onPlanhouse<T>({ client, link }: Target, request: Promise<T>): Promise<T> {
  try {
    return await request
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error
    await client.space()
    throw new Failure('not_planhouse', `${link.server} is not a Planhouse server, and cannot do this.`)
  }
}
