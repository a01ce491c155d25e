import { createHash } from 'node:crypto'
import {
  type Binding,
  beginRecord,
  type FileRecord,
  findRecord,
  forgetRecord,
  type PendingShare,
  setAside,
} from '../../client/bindings.ts'
import { findServer, noServer } from '../../client/find-server.ts'
import { canonicalPath } from '../../client/read-file.ts'
import { findSpace } from '../../client/target.ts'
import { createCipher, randomId, randomSecret } from '../../protocol/encryption.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { formatLink } from '../../protocol/plans/link.ts'
import { prepareSealedSpace } from '../../protocol/plans/new-space.ts'
import type { Limits, Space } from '../../protocol/plans/replies.ts'
import type { Session } from '../../protocol/session/model.ts'
import { packSession } from '../../protocol/session/wire.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import { parseExpiry } from '../durations.ts'
import { localTime } from '../team/format.ts'
import { canAsk, confirm, type Output, printNote } from '../terminal.ts'
import { fetchLimits, partBytesFor, requireRoom } from './limits.ts'
import { type ContentOptions, prepare } from './prepare.ts'
import { discard, upload } from './upload.ts'

interface ShareOptions extends ContentOptions {
  server?: string
  expires: string
  yes?: boolean
}

export async function share(path: string, options: ShareOptions): Promise<Output> {
  const { expires } = options
  const expiresAt = parseExpiry(expires, new Date())?.toISOString()
  const { session, preview } = await prepare(path, options)
  printNote(preview)
  const [server, limits] = await reachServer(options.server)
  const [file, contentHash] = [await canonicalPath(path), hashOf(session)]

  const earlier = await findRecord(clientContext(), path)
  if (earlier?.state === 'shared' && earlier.server === server) {
    const space =
      earlier.contentHash === contentHash && earlier.expires === expires && (await findSpace(clientContext(), earlier))
    if (space) return present(earlier, space, `${path} is already shared.`)
  }

  const key = randomSecret()
  const revisions = await packSession(session, await createCipher(key), partBytesFor(limits))
  const size = formatBytes(requireRoom(server, limits, revisions))
  const plan = `${size} will go to ${server}, encrypted, until ${expiresAt ? localTime(expiresAt) : 'you unshare it'}.`
  const check = `No scan finds every secret. To read it first: planhouse session export ${shellWord(path)} check.html`
  printNote(`\n${plan}\n${check}`)
  if (!options.yes) {
    if (!canAsk()) throw new Failure('needs_consent', 'Nothing was shared: there is no terminal to ask at. Add --yes.')
    await confirm('Share it?')
  }

  if (earlier) await makeWay(earlier, path, server)
  const [first = '', ...later] = revisions
  const pending: PendingShare = {
    format: 1,
    state: 'pending',
    isSession: true,
    processId: process.pid,
    file,
    server,
    contentHash,
    expires,
    ...prepareSealedSpace(key, randomId(), first, expiresAt),
  }
  if (!(await beginRecord(clientContext(), pending))) throw busy(path)
  return present(...(await upload(pending, later)), 'Shared.')
}

/** Project files are not asked: a cloned repository can name any server. */
async function reachServer(option: string | undefined): Promise<[string, Limits]> {
  const { server, isGuess } = await findServer(clientContext(), option)
  try {
    return [server, await fetchLimits(server)]
  } catch (error) {
    throw isGuess && hasCode(error, 'unreachable', 'not_a_plan_server') ? noServer(server) : error
  }
}

function hashOf({ header, items }: Session): string {
  const hash = createHash('sha256')
  for (const value of [header, ...items]) hash.update(JSON.stringify(value))
  return hash.digest('base64url')
}

/** People export one Session after another to the same name, so what it stood for before is neither lost nor deleted. */
async function makeWay(earlier: FileRecord, path: string, server: string): Promise<void> {
  if (earlier.state === 'shared') {
    await setAside(clientContext(), earlier)
    if (await findSpace(clientContext(), earlier).catch(() => true)) {
      printNote(
        `What ${path} held before stays shared. To remove it: planhouse unshare ${shellWord(readerLink(earlier))}`,
      )
    }
    return
  }
  if (isRunning(earlier.processId)) throw busy(path)
  await discard(earlier).catch(async (error) => {
    if (earlier.server === server) throw error
    await forgetRecord(clientContext(), earlier)
    printNote(`An unfinished upload may be left on ${earlier.server}. It cannot be read without a link.`)
  })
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

function readerLink(binding: Binding): string {
  return formatLink({ ...binding, capability: binding.reviewerCapability ?? '' }, 'reviewer')
}

function present(binding: Binding, { expiresAt }: Space, outcome: string): Output {
  const until = expiresAt ? ` until ${localTime(expiresAt)}` : ''
  printNote(`${outcome} Anyone with this link can read and comment${until}. "planhouse unshare" removes it.`)
  const url = readerLink(binding)
  return { json: { url, expiresAt }, text: url }
}
