import { Failure } from '../../protocol/errors.ts'
import { decryptPlan } from '../../protocol/plans/payload.ts'
import { type PlanFile, toPlanFile } from '../../protocol/plans/plan-file.ts'
import type { Output } from '../terminal.ts'
import { type Binding, saveRecord } from './bindings.ts'
import { contentHash, payloadOf, readPlanFile, refuseIfWldBound } from './local-file.ts'
import { openBinding, requireBinding, type Target } from './target.ts'

interface Pushed {
  revision: number
  changed: boolean
}

export async function push(path: string, { force = false }: { force?: boolean }): Promise<Output> {
  const file = await readPlanFile(path)
  refuseIfWldBound(file, path, 'Use "wld plans push".')
  const pushed = await pushFile(await openBinding(await requireBinding(path)), path, file, force)
  const { revision, changed } = pushed
  return {
    json: pushed,
    text: changed
      ? `Pushed revision ${revision}.`
      : `Nothing to push: ${path} is unchanged since revision ${revision}.`,
  }
}

export async function pushFile(
  { client, cipher, binding }: Target & { binding: Binding },
  path: string,
  file: PlanFile,
  force: boolean,
): Promise<Pushed> {
  const { planId, latestRevision } = await client.space()
  const hash = contentHash(file)
  // Someone else has pushed, or we did and the reply was lost.
  const latestHash =
    latestRevision === binding.revision
      ? binding.contentHash
      : contentHash(toPlanFile(await decryptPlan(cipher, (await client.revision(latestRevision)).payloadCiphertext)))
  const changed = hash !== latestHash
  if (changed && latestRevision !== binding.revision && !force) {
    throw new Failure(
      'behind',
      `The server has revision ${latestRevision}, and ${path} is based on revision ${binding.revision}. ` +
        `Get it with "planhouse pull ${path} --out OTHER.md", merge it in, then push with --force.`,
    )
  }
  const revision = latestRevision + Number(changed)
  if (changed) {
    const payloadCiphertext = await cipher.encrypt(payloadOf(file, path, planId))
    await client.addRevision({ payloadCiphertext, expectedRevision: revision })
  }
  await saveRecord({ ...binding, revision, contentHash: hash })
  return { revision, changed }
}
