import { readFileSync } from 'node:fs'
import { createCipher, randomId } from '../../protocol/encryption.ts'
import { createSpace, SpaceClient } from '../../protocol/plans/client.ts'
import { formatLink } from '../../protocol/plans/link.ts'
import { prepareSpace } from '../../protocol/plans/new-space.ts'
import { encryptComment } from '../../protocol/review/comment.ts'
import { newPage } from '../support/browser.ts'
import { open } from './actions.ts'

export const samplePlan = readFileSync(new URL('../fixtures/sample-plan.md', import.meta.url), 'utf8')

/** A shared Plan, with a maintainer's hand on its API. */
export async function sharedPlan(server, body, fields = {}) {
  const payload = { planId: randomId(), title: 'A Plan', metadata: {}, body, ...fields }
  const { key, requestId, request, reviewerCapability, maintainerCapability } = await prepareSpace(payload)
  const { spaceId } = await createSpace(fetch, server.url, requestId, request)
  const link = (capability) => ({ server: server.url, spaceId, key, capability })
  const [client, cipher] = [new SpaceClient(fetch, link(maintainerCapability)), await createCipher(key)]
  const reviewerUrl = formatLink(link(reviewerCapability), 'reviewer')
  const maintainerUrl = formatLink(link(maintainerCapability), 'maintainer')
  const general = { schemaVersion: 1, type: 'global_comment', displayName: 'Zed' }
  return {
    key,
    client,
    cipher,
    reviewerUrl,
    maintainerUrl,
    asReviewer: async (options) => open(await newPage(options), reviewerUrl),
    asMaintainer: async (options) => open(await newPage(options), maintainerUrl),
    push: async (body) => client.addRevision({ payloadCiphertext: await cipher.encrypt({ ...payload, body }) }),
    post: async (comment) => client.addComment(await encryptComment(cipher, { ...general, ...comment })),
  }
}
