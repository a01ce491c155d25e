import type { Queryable } from '../../db/connection.ts'
import type { SavedCredentials } from '../../db/exporters/destinations.ts'
import { findPublicKey } from '../../db/exporters/sidecar.ts'
import { Refusal } from '../../protocol/errors.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import type { CredentialField } from '../../protocol/exporters/contract.ts'
import { type Purpose, seal } from '../../protocol/exporters/sealing.ts'

/**
 * From here on only a sidecar can read them. A blank value is one that is not given. With none at all the
 * destination waits for some, unless `mayBeEmpty`: a package's credentials can be optional.
 */
export async function sealCredentials(
  sql: Queryable,
  purpose: Purpose & { fields: CredentialField[] | null },
  given: Record<string, string>,
  { mayBeEmpty = false } = {},
): Promise<SavedCredentials> {
  if (!purpose.fields) throw new Refusal('conflict', explainCode('exporter_missing'))
  const declared = purpose.fields.map(({ key }) => key)
  // The unknown key is not quoted: it may be a secret in the wrong place.
  if (Object.keys(given).some((key) => !declared.includes(key))) {
    throw new Refusal('bad_request', `That exporter takes only these credentials: ${declared.join(', ') || 'none'}.`)
  }
  const credentials = Object.fromEntries(Object.entries(given).filter(([, value]) => value))
  const savedKeys = Object.keys(credentials)
  if (savedKeys.length === 0 && !mayBeEmpty) return { sealedCredentials: null, savedKeys }
  const publicKey = await findPublicKey(sql)
  if (!publicKey)
    throw new Refusal('conflict', `There is no key to seal credentials to yet. ${explainCode('no_sidecar')}`)
  return { sealedCredentials: Buffer.from(await seal(credentials, purpose, publicKey)), savedKeys }
}
