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
  const key = randomSecret()
  const cipher = await createCipher(key)
  return prepareSealedSpace(key, payload.planId, await cipher.encrypt(payload), fixedExpiresAt)
}

/** Prepares a space whose first revision is already encrypted. `key` is the one that its links will hold. */
export function prepareSealedSpace(
  key: string,
  planId: string,
  payloadCiphertext: string,
  fixedExpiresAt?: string,
): PreparedSpace {
  const [reviewerCapability, maintainerCapability] = [randomSecret(), randomSecret()]
  const request: NewSpace = {
    planId,
    initialRevision: { payloadCiphertext },
    capabilities: [
      { scope: 'reviewer', capabilityHash: secretHash(reviewerCapability) },
      { scope: 'maintainer', capabilityHash: secretHash(maintainerCapability) },
    ],
    fixedExpiresAt,
  }
  return { key, reviewerCapability, maintainerCapability, requestId: randomId(), request }
}
