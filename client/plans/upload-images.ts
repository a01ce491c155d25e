import pLimit from 'p-limit'
import { hasCode } from '../../protocol/errors.ts'
import { partsOf } from '../../protocol/plans/images.ts'
import { parallelRequests } from '../discussion.ts'
import type { Target } from '../target.ts'
import type { LocalPlan, PlanContents } from './local-plan.ts'

/** Uploads the images that the space lacks. Returns what the Plan now holds, which depends on the kind of server. */
export async function uploadImages({ client, cipher }: Target, { images, contents }: LocalPlan): Promise<PlanContents> {
  if (images.length === 0) return contents
  const ids = await client.attachmentIds().catch((error) => {
    if (!hasCode(error, 'not_found', 'not_a_plan_server')) throw error
  })
  if (!ids) {
    // RunWield's own server stores no images, and the text is still worth reviewing.
    const refused = contents.images.map((path) => ({ path, reason: 'old_server' as const }))
    return { ...contents, images: [], leftOut: [...refused, ...contents.leftOut] }
  }
  const missing = new Map<string, Uint8Array<ArrayBuffer>>()
  for (const { bytes, ...image } of images) {
    if (bytes) for (const { id, start, end } of partsOf(client.key, image)) missing.set(id, bytes.subarray(start, end))
  }
  for (const id of ids) missing.delete(id)
  const limit = pLimit(parallelRequests)
  await limit
    .map(missing, async ([id, bytes]) => client.addAttachment({ id, ciphertext: await cipher.encryptBytes(bytes) }))
    .finally(limit.clearQueue)
  return contents
}
