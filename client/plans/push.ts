import { existsSync } from 'node:fs'
import { extname } from 'node:path'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { type Binding, findRecord, forgetRecord, saveRecord } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { type BoundTarget, openBinding, openTarget, requireBinding } from '../target.ts'
import { contentHash, refuseIfSession, refuseIfWldShared } from './local-file.ts'
import { type LocalPlan, type PlanContents, payloadOf, type ReadOptions, readLocalPlan } from './local-plan.ts'
import { findNamed, severalPlans } from './named-plan.ts'
import { knownBinding, newBinding } from './rebind.ts'
import { basesOf, fetchMark, fetchPayload, markOf } from './revisions.ts'
import { uploadImages } from './upload-images.ts'

export interface PushOptions extends Pick<ReadOptions, 'text' | 'within'> {
  /** The Plan to push to, as the file's old name or a link. */
  to?: string
  /** Pushes even if someone else has pushed since the file's own revision. */
  force?: boolean
  /** The title of this revision and the later ones. */
  title?: string
  /** Is called before any new text or image leaves the laptop, and throws to stop it. */
  beforeUpload(plan: LocalPlan): Promise<void>
}

export interface Pushed {
  revision: number
  changed: boolean
  /** Undefined if wld made the push. */
  contents?: PlanContents
}

/**
 * Uploads what was shared as the next revision, unless the latest revision already has its content. One path stands for
 * all that were shared with it, and several paths replace those.
 */
export async function pushPlan(
  context: ClientContext,
  given: string | string[],
  options: PushOptions,
): Promise<Pushed> {
  const paths = [given].flat()
  const { path, record, isAmbiguous } = await findNamed(context, paths)
  if (isAmbiguous) throw severalPlans(paths)
  const plan = await readLocalPlan((paths.length === 1 && record?.paths) || paths, {
    ...options,
    unwrittenImages: record?.state === 'shared' ? record.unwrittenImages : undefined,
  })
  await refuseIfWldShared(context, path, plan.file, 'Use "wld plans push".')
  const binding =
    options.to === undefined
      ? await requireBinding(context, path, ', or name its Plan with --to OLD_NAME or --to LINK')
      : await bindingTo(context, options.to, record?.file ?? path)
  refuseIfSession(binding)
  const pushed = await pushFile(context, await openBinding(context, binding), path, plan, options)
  if (options.to !== undefined) await freeOldName(context, options.to, binding)
  return pushed
}

/** After a move, the new binding has the keys. A later file of the old name must not be taken for this Plan. */
async function freeOldName(context: ClientContext, name: string, { file }: Binding): Promise<void> {
  const old = await findRecord(context, name)
  if (old && old.file !== file && !old.paths && !existsSync(old.file)) await forgetRecord(context, old)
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
  plan: LocalPlan,
  { to, force, title, beforeUpload }: PushOptions,
): Promise<Pushed> {
  const { client, cipher } = target
  const { file } = plan
  const binding = { ...target.binding, ...plan.group }
  const { planId, latestRevision } = await client.space()
  const latestPayload = await fetchPayload(target, latestRevision)
  const latest = markOf(latestRevision, latestPayload)
  const isBase = basesOf(binding).some(
    (base) => base.revision === latestRevision && base.contentHash === latest.contentHash,
  )
  if (contentHash(file) === latest.contentHash && (title ?? latestPayload.title) === latestPayload.title) {
    if (!isBase || to !== undefined) await saveRecord(context, { ...binding, ...latest, pendingPush: undefined })
    return { revision: latestRevision, changed: false, contents: await uploadImages(target, plan) }
  }
  if (!isBase && !force) throw behind(path, binding.revision, latestRevision)
  await beforeUpload(plan)
  // The images go first, so that no reader gets a revision without them.
  const contents = await uploadImages(target, plan)

  const next = { revision: latestRevision + 1, contentHash: contentHash(file) }
  await saveRecord(context, { ...binding, ...(isBase && latest), pendingPush: next }).catch((error) => {
    throw new Failure('bad_state', `Nothing was pushed. ${messageOf(error)}`)
  })
  const givenTitle = title ?? (latestPayload.isTitleGiven && latestPayload.title)
  const payloadCiphertext = await cipher.encrypt(payloadOf(plan, planId, givenTitle))
  await client.addRevision({ payloadCiphertext, expectedRevision: next.revision })
  // The push has succeeded even if this write fails, and `pendingPush` then stands in for it.
  await saveRecord(context, { ...binding, ...next, pendingPush: undefined }).catch(() => {})
  return { revision: next.revision, changed: true, contents }
}

function behind(path: string, base: number, latest: number): Failure {
  const cause =
    latest > base
      ? `The server has revision ${latest}, and ${path} is based on revision ${base}.`
      : `The server no longer has the revision ${base} that ${path} is based on, as after a restore from a backup.`
  return new Failure(
    'behind',
    `${cause} Get its latest with "planhouse pull ${shellWord(path)} --out OTHER${extname(path)}", merge it in, then push with --force.`,
  )
}
