import { createHash } from 'node:crypto'
import { createCipher, randomId, randomSecret } from '../../protocol/encryption.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { prepareSealedSpace } from '../../protocol/plans/new-space.ts'
import type { Space, SpaceLimits } from '../../protocol/plans/replies.ts'
import type { Session } from '../../protocol/session/model.ts'
import { packSession } from '../../protocol/session/wire.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { type Binding, beginRecord, type FileRecord, type PendingShare, setAside, urlOf } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { findServer, noServer } from '../find-server.ts'
import { canonicalPath } from '../read-file.ts'
import { currentRecord, findSpace } from '../target.ts'
import { fetchLimits, partBytesFor, requireRoom } from './limits.ts'
import { discard, type UploadOptions, upload } from './upload.ts'

export interface ShareRequest {
  path: string
  server?: string
  /** The expiry as the user typed it, and the time that it stands for. */
  expires: string
  expiresAt?: string
}

export interface SharedSession {
  url: string
  expiresAt?: string
  /** The link of what the file stood for before, if that is still shared. */
  earlierUrl?: string
  /** Another server, on which an unfinished upload of the file could not be removed. */
  unfinishedOn?: string
}

/** An encrypted Session that the server has room for. Nothing is sent until `send` is called. */
export interface ReadyShare {
  server: string
  bytes: number
  send(options?: UploadOptions): Promise<SharedSession>
}

/** Gives the earlier share instead if the file is already shared with the same content, server and expiry. */
export async function prepareShare(
  context: ClientContext,
  session: Session,
  { path, expires, expiresAt, server: wanted }: ShareRequest,
): Promise<ReadyShare | SharedSession> {
  const [server, limits] = await reachServer(context, wanted)
  const contentHash = hashOf(session)
  const earlier = await currentRecord(context, path)
  const isSame = earlier?.server === server && earlier.contentHash === contentHash && earlier.expires === expires
  if (isSame && earlier.state === 'shared') {
    const space = await findAsReader(context, earlier, path)
    if (space) return sharedAs(earlier, space)
  }

  const key = randomSecret()
  const [first = '', ...later] = await packSession(session, await createCipher(key), partBytesFor(limits))
  const send: ReadyShare['send'] = async (options) => {
    const leftBehind = earlier && (await makeWay(context, earlier, path, server))
    const pending: PendingShare = {
      format: 1,
      state: 'pending',
      isSession: true,
      processId: process.pid,
      file: await canonicalPath(path),
      server,
      contentHash,
      expires,
      ...prepareSealedSpace(key, randomId(), first, expiresAt),
    }
    if (!(await beginRecord(context, pending))) throw busy(path)
    return { ...sharedAs(...(await upload(context, pending, later, options))), ...leftBehind }
  }
  return { server, bytes: requireRoom(server, limits, [first, ...later]), send }
}

/** A project's settings are not asked, because a cloned repository can name any server. */
async function reachServer(context: ClientContext, wanted: string | undefined): Promise<[string, SpaceLimits]> {
  const { server, isGuess } = await findServer(context, wanted)
  try {
    return [server, await fetchLimits(context, server)]
  } catch (error) {
    throw isGuess && hasCode(error, 'unreachable', 'not_a_plan_server') ? noServer(server) : error
  }
}

function hashOf({ header, items }: Session): string {
  const hash = createHash('sha256')
  for (const value of [header, ...items]) hash.update(JSON.stringify(value))
  return hash.digest('base64url')
}

/** Asks with the link that will be printed, since the maintainer's own still works after that one is revoked. */
function findAsReader(context: ClientContext, binding: Binding, path: string): Promise<Space | undefined> {
  return findSpace(context, { ...binding, maintainerCapability: undefined }).catch((error) => {
    if (!hasCode(error, 'forbidden')) throw error
    const advice = `To make another, run: planhouse links ${shellWord(path)} --add NAME`
    throw new Failure('forbidden', `${path} is already shared, and its link has been revoked. ${advice}`)
  })
}

/** People export one Session after another to the same name, so what it stood for before keeps its keys. */
async function makeWay(
  context: ClientContext,
  earlier: FileRecord,
  path: string,
  server: string,
): Promise<Pick<SharedSession, 'earlierUrl' | 'unfinishedOn'>> {
  if (earlier.state === 'shared') {
    const isThere = await findSpace(context, earlier).catch(() => true)
    await setAside(context, isThere ? earlier : { ...earlier, isMissing: true })
    return isThere ? { earlierUrl: urlOf(earlier, 'reviewer') } : {}
  }
  if (isRunning(earlier.processId)) throw busy(path)
  try {
    await discard(context, earlier)
    return {}
  } catch (error) {
    if (earlier.server === server) throw error
    await setAside(context, earlier)
    return { unfinishedOn: earlier.server }
  }
}

function isRunning(processId: number | undefined): boolean {
  try {
    return processId !== undefined && processId !== process.pid && process.kill(processId, 0)
  } catch {
    return false
  }
}

function busy(path: string): Failure {
  return new Failure('share_pending', `Another process is sharing ${path}. Wait for it to end.`)
}

function sharedAs(binding: Binding, { expiresAt }: Space): SharedSession {
  return { url: urlOf(binding, 'reviewer') ?? '', expiresAt }
}
