import { Failure } from '../../protocol/errors.ts'
import type { PlanFile } from '../../protocol/plans/plan-file.ts'
import type { Output } from '../terminal.ts'
import { type Binding, saveRecord } from './bindings.ts'
import { fetchLatest } from './fetch-review.ts'
import { contentHash, payloadOf, readPlanFile, refuseIfWldBound } from './local-file.ts'
import { knownBinding, newBinding } from './rebind.ts'
import { revisionHash } from './revision-hash.ts'
import { openBinding, openTarget, requireBinding, type Target } from './target.ts'

interface Pushed {
  revision: number
  changed: boolean
}

export async function push(path: string, { to, force = false }: { to?: string; force?: boolean }): Promise<Output> {
  const file = await readPlanFile(path)
  refuseIfWldBound(file, path, 'Use "wld plans push".')
  const binding =
    to === undefined
      ? await requireBinding(path, ', or name its Plan with --to OLD_NAME or --to LINK')
      : await bindingTo(await openTarget(to), path)
  refuseIfSession(binding)
  const pushed = await pushFile(await openBinding(binding), path, file, force)
  const { revision, changed } = pushed
  return {
    json: pushed,
    text: changed
      ? `Pushed revision ${revision}.`
      : `Nothing to push: ${path} is unchanged since revision ${revision}.`,
  }
}

/** What a file was based on is known from its old name. With a link, the word is taken that it is the latest. */
async function bindingTo(target: Target, path: string): Promise<Binding> {
  refuseIfSession(target.link)
  const known = await knownBinding(target, path)
  const base = known ?? target.binding
  if (base) return newBinding(target, known, path, base)
  const { space, file } = await fetchLatest(target)
  return newBinding(target, known, path, { revision: space.latestRevision, contentHash: contentHash(file) })
}

export function refuseIfSession({ isSession }: { isSession?: true }): void {
  if (isSession) {
    throw new Failure(
      'is_session',
      'That is shared as a Session, which takes no revisions. Use: planhouse session share',
    )
  }
}

export async function pushFile(
  target: Target & { binding: Binding },
  path: string,
  file: PlanFile,
  force: boolean,
): Promise<Pushed> {
  const { client, cipher, binding } = target
  const { planId, latestRevision } = await client.space()
  const hash = contentHash(file)
  const latestHash = await revisionHash(target, latestRevision)
  // If a reply was lost, the file is already there.
  const changed = hash !== latestHash
  const isBase = latestRevision === binding.revision && latestHash === binding.contentHash
  if (changed && !isBase && !force) throw behind(path, binding.revision, latestRevision)
  const revision = latestRevision + Number(changed)
  if (changed) {
    const payloadCiphertext = await cipher.encrypt(payloadOf(file, path, planId))
    await client.addRevision({ payloadCiphertext, expectedRevision: revision })
  }
  await saveRecord({ ...binding, revision, contentHash: hash })
  return { revision, changed }
}

function behind(path: string, base: number, latest: number): Failure {
  const cause =
    latest > base
      ? `The server has revision ${latest}, and ${path} is based on revision ${base}.`
      : `The server no longer has the revision ${base} that ${path} is based on, as after a restore from a backup.`
  return new Failure(
    'behind',
    `${cause} Get its latest with "planhouse pull ${path} --out OTHER.md", merge it in, then push with --force.`,
  )
}
