import * as v from 'valibot'
import { type Cipher, randomSecret } from '../encryption.ts'
import { secretHash } from '../hashes.ts'
import type { SpaceClient } from './client.ts'
import type { Scope } from './link.ts'
import type { Link } from './replies.ts'

export interface LabelledLink extends Omit<Link, 'labelCiphertext'> {
  label: string
}

const LabelPayload = v.object({ label: v.string() })

export async function addLabelledLink(
  client: SpaceClient,
  cipher: Cipher,
  label: string,
  scope: Scope,
): Promise<{ id: string; capability: string }> {
  const capability = randomSecret()
  const labelCiphertext = await cipher.encrypt({ label })
  const { id } = await client.addLink({ scope, capabilityHash: secretHash(capability), labelCiphertext })
  return { id, capability }
}

export function decryptLinks(cipher: Cipher, links: Link[]): Promise<LabelledLink[]> {
  return Promise.all(
    links.map(async ({ labelCiphertext, ...link }) => {
      if (!labelCiphertext) return { ...link, label: `First ${link.scope} link` }
      const payload = v.safeParse(LabelPayload, await cipher.decrypt(labelCiphertext).catch(() => undefined))
      return { ...link, label: payload.success ? payload.output.label : 'Unreadable label' }
    }),
  )
}
