import { decryptPlan } from '../../protocol/plans/payload.ts'
import { toPlanFile } from '../../protocol/plans/plan-file.ts'
import { contentHash } from './local-file.ts'
import type { Target } from './target.ts'

/** A revision's number alone does not tell its text: after a restore from a backup, another may have taken it. */
export async function revisionHash({ client, cipher }: Target, revision: number): Promise<string> {
  const { payloadCiphertext } = await client.revision(revision)
  return contentHash(toPlanFile(await decryptPlan(cipher, payloadCiphertext)))
}
