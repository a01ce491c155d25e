import { createCipher, randomId } from '../../protocol/encryption.ts'
import { createSpace, SpaceClient } from '../../protocol/plans/client.ts'
import { formatLink } from '../../protocol/plans/link.ts'
import { prepareSpace } from '../../protocol/plans/new-space.ts'
import { aboutSelection, composeComment } from '../../protocol/review/compose.ts'
import { parseDocument } from '../../protocol/review/document.ts'

export interface ReviewedPlan {
  url: string
  commentCount: number
  /** Pushes a revision in which a common word has changed everywhere. */
  revise(): Promise<unknown>
}

/** A shared Plan with inline comments spread evenly over it. */
export async function reviewedPlan(server: string, text: string, commentCount: number): Promise<ReviewedPlan> {
  const payload = { planId: randomId(), title: 'A made-up Plan', metadata: {}, body: text }
  const { key, requestId, request, maintainerCapability } = await prepareSpace(payload)
  const { spaceId } = await createSpace(fetch, server, requestId, request)
  const link = { server, spaceId, key, capability: maintainerCapability }
  const [client, cipher, document] = [
    new SpaceClient(fetch, link),
    await createCipher(key),
    parseDocument(payload.body),
  ]
  const blocks = document.blocks.filter(({ start, end }) => end - start > 50)
  for (let index = 0; index < commentCount; index++) {
    const start = (blocks[Math.floor((index * blocks.length) / commentCount)]?.start ?? 0) + 10
    const words = document.text.slice(start, start + 160).replaceAll('\n', ' ')
    const writing = { displayName: `Reviewer ${index % 7}`, text: words, latestRevision: 1, now: new Date() }
    const comment = composeComment(aboutSelection(document, 1, { start, end: start + 30 }), writing)
    await client.addComment({ ciphertext: await cipher.encrypt(comment) })
  }
  const revise = async (): Promise<unknown> => {
    const body = payload.body.replaceAll('payment', 'refund')
    return client.addRevision({ payloadCiphertext: await cipher.encrypt({ ...payload, body }) })
  }
  return { url: formatLink(link, 'maintainer'), commentCount, revise }
}
