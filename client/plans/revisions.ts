import { decryptPlan, type PlanPayload } from '../../protocol/plans/payload.ts'
import { toPlanFile } from '../../protocol/plans/plan-file.ts'
import type { Binding } from '../bindings.ts'
import type { Target } from '../target.ts'
import { contentHash } from './local-file.ts'

/** A revision and its text. The number alone is not enough, because a restore from a backup can free it for another. */
export type RevisionMark = Pick<Binding, 'revision' | 'contentHash'>

export async function fetchPayload({ client, cipher }: Target, revision: number): Promise<PlanPayload> {
  return decryptPlan(cipher, (await client.revision(revision)).payloadCiphertext)
}

export async function fetchMark(target: Target, revision: number): Promise<RevisionMark> {
  return markOf(revision, await fetchPayload(target, revision))
}

export function markOf(revision: number, payload: PlanPayload): RevisionMark {
  return { revision, contentHash: contentHash(toPlanFile(payload)) }
}

/** The revisions that a file's edits may be based on: the one on record, and a push whose reply never came. */
export function basesOf(binding: Binding): RevisionMark[] {
  return binding.pendingPush ? [binding, binding.pendingPush] : [binding]
}
