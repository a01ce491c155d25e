import type { Queryable } from '../../db/connection.ts'
import type { SavedCredentials } from '../../db/exporters/destinations.ts'
import { findPublicKey } from '../../db/exporters/sidecar.ts'
import { Refusal } from '../../protocol/errors.ts'
import { explainCode } from '../../protocol/exporters/codes.ts'
import type { InstalledExporter, NewCredentials } from '../../protocol/exporters/console.ts'
import { type Purpose, seal } from '../../protocol/exporters/sealing.ts'

/**
 * Once they are sealed, only a sidecar can read the credentials. A blank value counts as not given. With none at all,
 * nothing is sealed and the destination waits for some, unless the owner or the exporter says that it needs none.
 */
export async function sealCredentials(
  sql: Queryable,
  purpose: Purpose & { exporter: Pick<InstalledExporter, 'credentials' | 'hints'> | null },
  { credentials: given, withoutCredentials }: NewCredentials,
): Promise<SavedCredentials> {
  if (!purpose.exporter) throw new Refusal('conflict', explainCode('exporter_missing'))
  const declared = purpose.exporter.credentials.map(({ key }) => key)
  // The unknown key is not quoted, because it may be a secret in the wrong place.
  if (Object.keys(given).some((key) => !declared.includes(key))) {
    throw new Refusal('bad_request', `That exporter takes only these credentials: ${declared.join(', ') || 'none'}.`)
  }
  const credentials = Object.fromEntries(Object.entries(given).filter(([, value]) => value))
  const savedKeys = Object.keys(credentials)
  const needsNone = declared.length > 0 && (withoutCredentials || purpose.exporter.hints.credentialsAreOptional)
  if (savedKeys.length === 0 && !needsNone) return { sealedCredentials: null, savedKeys }
  const publicKey = await findPublicKey(sql)
  if (!publicKey)
    throw new Refusal('conflict', `There is no key to seal credentials to yet. ${explainCode('no_sidecar')}`)
  return { sealedCredentials: Buffer.from(await seal(credentials, purpose, publicKey)), savedKeys }
}
