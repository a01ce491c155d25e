import { createCipher, randomId, randomSecret } from '../encryption.ts'
import { secretHash } from '../hashes.ts'
import type { PlanPayload } from './payload.ts'
import type { NewSpace } from './requests.ts'

/** The secrets of a space that is about to be made, and the request that makes it however often it is sent. */
export interface PreparedSpace {
  key: string
  reviewerCapability: string
  maintainerCapability: string
  requestId: string
  request: NewSpace
}

export async function prepareSpace(payload: PlanPayload, fixedExpiresAt?: string): Promise<PreparedSpace> {
  const [key, reviewerCapability, maintainerCapability] = [randomSecret(), randomSecret(), randomSecret()]
  const cipher = await createCipher(key)
  const request: NewSpace = {
    planId: payload.planId,
    initialRevision: { payloadCiphertext: await cipher.encrypt(payload) },
    capabilities: [
      { scope: 'reviewer', capabilityHash: secretHash(reviewerCapability) },
      { scope: 'maintainer', capabilityHash: secretHash(maintainerCapability) },
    ],
    fixedExpiresAt,
  }
  return { key, reviewerCapability, maintainerCapability, requestId: randomId(), request }
}
