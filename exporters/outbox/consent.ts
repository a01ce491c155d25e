// Giving and ending consent. Callers hold the lock on the destination.
import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { addClearedBlocks, deleteApprovals, listApprovals, saveApprovals } from '../../db/exporters/approvals.ts'
import { lastBlocksOfLaptop } from '../../db/exporters/clears.ts'
import { type DestinationRow, lockAllDestinations } from '../../db/exporters/destinations.ts'
import type { ClearedBlocks } from '../../protocol/exporters/outbox.ts'
import { changeEntries } from './entries.ts'
import { endConsent, statesBefore } from './states.ts'

type Destination = Pick<DestinationRow, 'id' | 'targetId'>

const stoppable = [...statesBefore('consent_ended'), 'sending'] as const

/** Consent begins now, or with the history. A Project that is approved already can only gain its history. */
export async function approve(
  tx: Transaction,
  id: string,
  wanted: string[],
  includeHistory: boolean,
  now: Date,
): Promise<void> {
  const starts = new Map((await listApprovals(tx, id)).map(({ projectId, since }) => [projectId, since]))
  const projectIds = wanted.filter((it) => (includeHistory ? starts.get(it) !== null : !starts.has(it)))
  if (projectIds.length === 0) return
  const since = includeHistory ? null : now
  await saveApprovals(tx, id, projectIds, { since, skipsStoredRows: !includeHistory })
  const start = since?.toISOString() ?? null
  await recordDecision(tx, now, { kind: 'destination_projects_approved', subject: id, projectIds, since: start })
}

export async function withdraw(tx: Transaction, it: Destination, projectIds: string[], now: Date): Promise<void> {
  if (projectIds.length === 0) return
  await deleteApprovals(tx, it.id, projectIds)
  await stopItems(tx, it, projectIds, now)
  await recordDecision(tx, now, { kind: 'destination_projects_withdrawn', subject: it.id, projectIds })
}

export function stopItems(tx: Transaction, { targetId }: Destination, projectIds: string[], now: Date): Promise<void> {
  return changeEntries(tx, { targetId, projectIds, states: stoppable }, (entry) => endConsent(entry, now))
}

/** After a clear on a laptop, none of the rows that it has sent so far will go, whether or not they are queued. */
export async function clearLaptop(
  tx: Transaction,
  { projectId, deviceId, replaced }: { projectId: string; deviceId: string; replaced: string | undefined },
  now: Date,
): Promise<void> {
  const blocks = await lastBlocksOfLaptop(tx, projectId, deviceId, replaced)
  await clearBlocks(tx, projectId, blocks, now)
  await recordDecision(tx, now, { kind: 'project_cleared_on_laptop', subject: projectId, blocks })
}

export async function clearBlocks(tx: Transaction, projectId: string, blocks: ClearedBlocks, now: Date): Promise<void> {
  await lockAllDestinations(tx)
  await addClearedBlocks(tx, projectId, blocks)
  const scope = {
    projectIds: [projectId],
    clearedBlocks: blocks,
    states: [...stoppable, 'accepted', 'missing'] as const,
  }
  await changeEntries(tx, scope, (entry) => endConsent({ ...entry, isCleared: true }, now))
}
