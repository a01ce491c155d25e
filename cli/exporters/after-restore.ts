import type { Sql } from '../../db/connection.ts'
import { findPublicKey } from '../../db/exporters/sidecar.ts'
import type { RestoredExports } from '../../exporters/restore.ts'
import { restoreAdvice } from '../../protocol/exporters/advice.ts'
import type { Config } from '../config/load.ts'
import { keyPath, readKeyFile, wrongKey } from './key-file.ts'

/** Returns what `restore` has to say about exports, once it has committed. */
export async function describeRestoredExports(
  sql: Sql,
  config: Config,
  { paused, revoked, lost }: RestoredExports,
): Promise<string[]> {
  const path = keyPath(config)
  // A key file that cannot be read must not fail a restore that is done.
  const key = await readKeyFile(path).catch(() => undefined)
  const publicKey = await findPublicKey(sql)
  return [
    paused.length > 0 &&
      `Paused destinations: ${paused.join(', ')}. Older items that were not settled are unconfirmed. ${restoreAdvice} The commands are "planhouse destinations resume NAME" and "planhouse destinations resend NAME".`,
    revoked.length > 0 && `Destinations whose old address stays revoked: ${revoked.join(', ')}.`,
    lost.length > 0 &&
      `Destinations that are newer than the backup, and gone: ${lost.join(', ')}. Add them again; their history starts as unconfirmed.`,
    paused.length > 0 && publicKey && publicKey !== key?.publicKey && wrongKey(path, key).message,
  ].filter((line) => typeof line === 'string')
}
