import { createCipher } from '../../protocol/encryption.ts'
import { createSpace, SpaceClient } from '../../protocol/plans/client.ts'
import { formatLink } from '../../protocol/plans/link.ts'
import { prepareSpace } from '../../protocol/plans/new-space.ts'
import { packSession } from '../../protocol/session/wire.ts'

/** Uploads whatever it is given, as any holder of a maintainer link could. */
export async function uploadSession({ url: server }, session, partBytes) {
  const { key, requestId, request, maintainerCapability: capability } = await prepareSpace({ planId: 'a Session' })
  const [first, ...rest] = await packSession(session, await createCipher(key), partBytes)
  const { spaceId } = await createSpace(fetch, server, requestId, {
    ...request,
    initialRevision: { payloadCiphertext: first },
  })
  const link = { server, spaceId, key, capability, isSession: true }
  for (const payloadCiphertext of rest) await new SpaceClient(fetch, link).addRevision({ payloadCiphertext })
  return formatLink(link, 'maintainer')
}
