import { Failure, messageOf } from '../../protocol/errors.ts'
import type { PlanFile } from '../../protocol/plans/plan-file.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { type Binding, saveRecord } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { type BoundTarget, openBinding, openTarget, requireBinding } from '../target.ts'
import { contentHash, payloadOf, readPlanFile, refuseIfSession, refuseIfWldShared } from './local-file.ts'
import { knownBinding, newBinding } from './rebind.ts'
import { basesOf, fetchMark } from './revisions.ts'

export interface PushOptions {
  /** The Plan to push to, as the file's old name or a link. */
  to?: string
  /** Pushes even if someone else has pushed since the file's own revision. */
  force?: boolean
  /** Is called before any new text leaves the laptop, and throws to stop it. */
  beforeUpload(file: PlanFile): Promise<void>
}

export interface Pushed {
  revision: number
  changed: boolean
}

/** Uploads a shared file as the next revision, unless the latest revision already has its text. */
export async function pushPlan(context: ClientContext, path: string, options: PushOptions): Promise<Pushed> {
  const file = await readPlanFile(path)
  await refuseIfWldShared(context, path, file, 'Use "wld plans push".')
  const binding =
    options.to === undefined
      ? await requireBinding(context, path, ', or name its Plan with --to OLD_NAME or --to LINK')
      : await bindingTo(context, options.to, path)
  refuseIfSession(binding)
  return pushFile(context, await openBinding(context, binding), path, file, options)
}

/** The file's old name tells which revision it is based on. A link does not, so the latest is assumed. */
async function bindingTo(context: ClientContext, fileOrLink: string, path: string): Promise<Binding> {
  const target = await openTarget(context, fileOrLink)
  refuseIfSession(target.link)
  const known = await knownBinding(context, target, path)
  const base = known ?? target.binding ?? (await fetchMark(target, (await target.client.space()).latestRevision))
  return newBinding(context, target, known, path, base)
}

export async function pushFile(
  context: ClientContext,
  target: BoundTarget,
  path: string,
  file: PlanFile,
  { to, force, beforeUpload }: PushOptions,
): Promise<Pushed> {
  const { client, cipher, binding } = target
  const { planId, latestRevision } = await client.space()
  const latest = await fetchMark(target, latestRevision)
  const isBase = basesOf(binding).some(
    (base) => base.revision === latestRevision && base.contentHash === latest.contentHash,
  )
  if (contentHash(file) === latest.contentHash) {
    if (!isBase || to !== undefined) await saveRecord(context, { ...binding, ...latest, pendingPush: undefined })
    return { revision: latestRevision, changed: false }
  }
  if (!isBase && !force) throw behind(path, binding.revision, latestRevision)
  await beforeUpload(file)

  const next = { revision: latestRevision + 1, contentHash: contentHash(file) }
  await saveRecord(context, { ...binding, ...(isBase && latest), pendingPush: next }).catch((error) => {
    throw new Failure('bad_state', `Nothing was pushed. ${messageOf(error)}`)
  })
  const payloadCiphertext = await cipher.encrypt(payloadOf(file, path, planId))
  await client.addRevision({ payloadCiphertext, expectedRevision: next.revision })
  // The push has succeeded even if this write fails, and `pendingPush` then stands in for it.
  await saveRecord(context, { ...binding, ...next, pendingPush: undefined }).catch(() => {})
  return { revision: next.revision, changed: true }
}

function behind(path: string, base: number, latest: number): Failure {
  const cause =
    latest > base
      ? `The server has revision ${latest}, and ${path} is based on revision ${base}.`
      : `The server no longer has the revision ${base} that ${path} is based on, as after a restore from a backup.`
  return new Failure(
    'behind',
    `${cause} Get its latest with "planhouse pull ${shellWord(path)} --out OTHER.md", merge it in, then push with --force.`,
  )
}
