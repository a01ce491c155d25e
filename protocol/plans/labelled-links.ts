import * as v from 'valibot'
import { type Cipher, randomSecret } from '../encryption.ts'
import { secretHash } from '../hashes.ts'
import type { SpaceClient } from './client.ts'
import type { Scope } from './link.ts'
import type { Link } from './replies.ts'
import type { NewLink } from './requests.ts'

export interface LabelledLink extends Omit<Link, 'labelCiphertext'> {
  label: string
}

const LabelPayload = v.object({ label: v.string() })

/** The label of the reviewer link that a maintainer's page makes for passing on. */
export const sharedLabel = 'Shared link'
const firstLabel = (scope: Scope): string => `First ${scope} link`
const unreadableLabel = 'Unreadable label'

/** The secret of a link that is about to be made, and the request that makes it once however often it is sent. */
export interface PreparedLink {
  capability: string
  request: NewLink
}

export async function prepareLink(cipher: Cipher, label: string, scope: Scope): Promise<PreparedLink> {
  const capability = randomSecret()
  const labelCiphertext = await cipher.encrypt({ label })
  return { capability, request: { scope, capabilityHash: secretHash(capability), labelCiphertext } }
}

export async function addLabelledLink(
  client: SpaceClient,
  cipher: Cipher,
  label: string,
  scope: Scope,
): Promise<{ id: string; capability: string }> {
  const { capability, request } = await prepareLink(cipher, label, scope)
  return { id: (await client.addLink(request)).id, capability }
}

export function decryptLinks(cipher: Cipher, links: Link[]): Promise<LabelledLink[]> {
  return Promise.all(
    links.map(async ({ labelCiphertext, ...link }) => {
      if (!labelCiphertext) return { ...link, label: firstLabel(link.scope) }
      const payload = v.safeParse(LabelPayload, await cipher.decrypt(labelCiphertext).catch(() => undefined))
      return { ...link, label: payload.success ? payload.output.label : unreadableLabel }
    }),
  )
}

/** Whom a link was made for, if a maintainer said so in its label. */
export function holderOf({ label, scope }: LabelledLink): string | undefined {
  return [sharedLabel, firstLabel(scope), unreadableLabel].includes(label) ? undefined : label
}
