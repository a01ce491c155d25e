// What a restore does to exports, within its transaction.
import type { Trouble } from '../../protocol/exporters/parcels.ts'
import type { Transaction } from '../connection.ts'
import { inDoubt } from './doubt.ts'
import { type ExportTerms, keepTerms } from './kept-terms.ts'
import { unlessCleared } from './parcels.ts'
import { publishKey } from './sidecar.ts'

export { type ExportTerms, readExportTerms } from './kept-terms.ts'

/** Names of destinations. */
export interface RestoredExports {
  paused: string[]
  /** The overwritten database had revoked or moved them, so they are gone. */
  revoked: string[]
  /** The overwritten database had them, and the backup does not. */
  lost: string[]
}

const pause: Trouble = {
  code: 'restored',
  isPaused: true,
  isDown: false,
  failures: 0,
  doubts: 0,
  probeAt: null,
  trialAt: 0,
}

/** Call it once the backup is loaded and migrated. `terms` are those of the database that it overwrites. */
export async function afterRestore(tx: Transaction, restoredAt: Date, terms?: ExportTerms): Promise<RestoredExports> {
  const { revoked, lost } = terms ? await keepTerms(tx, terms) : { revoked: [], lost: [] }
  await doubtUnsettled(tx, restoredAt)
  const paused = await tx<{ name: string }[]>`
    update destinations set trouble = ${JSON.stringify(pause)}::text::jsonb, revision = revision + 1, next_read_at = null
    returning name`
  await tx`delete from connection_tests`
  await tx`update sidecar set seen_at = null`
  // With nothing sealed to the backup's key, this machine's takes its place.
  await tx`delete from sidecar where not exists (select from destinations where sealed_credentials is not null)`
  if (terms?.publicKey) await publishKey(tx, terms.publicKey)
  return { paused: paused.map(({ name }) => name).sort(), revoked, lost }
}

/** Rows that are not queued yet, or held, meet `findDoubt` when their turn comes. */
async function doubtUnsettled(tx: Transaction, restoredAt: Date): Promise<void> {
  // Fences and cursors outlive the blocks that a clear removed. A new block with such an id would never be sent.
  await tx`
    insert into last_restore (restored_at, through_block)
    select ${restoredAt}, setval('usage_blocks_id_seq', greatest(
      nextval('usage_blocks_id_seq'),
      (select max(id) from usage_blocks),
      (select max(block) from export_parcels),
      (select max(queued_through_block) from export_approvals),
      (select max(value::bigint) from export_approvals, jsonb_each_text(void_through_block))
    ))
    on conflict (is_only) do update set
      restored_at = greatest(last_restore.restored_at, excluded.restored_at), through_block = excluded.through_block`
  await tx`
    update export_parcels set
      state = ${inDoubt.state}, code = ${unlessCleared(tx, inDoubt.code)}, was_sent = true, is_suspect = false,
      returns_to = null, reads = 0, changed_at = ${restoredAt},
      due_at = case when ledger is not null then ${restoredAt}::timestamptz end
    where state in ('pending', 'sending', 'refused', 'resending')`
}
