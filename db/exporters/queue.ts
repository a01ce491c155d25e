// Puts stored rows in the outbox. It follows a cursor, so an upload costs the same with any number of destinations,
// and no crash can come between storing a row and queueing it.
import { isDeepStrictEqual } from 'node:util'
import type { Queryable, Sql, Transaction } from '../connection.ts'
import { blocksAfter } from '../usage/rows.ts'
import { lockDestination } from './destinations.ts'
import { addParcels } from './parcels.ts'
import { addPayloads, makePayloads } from './payloads.ts'
import { type Approval, blocksAtOnce, consentOf, hasSettled, sortIntoParcels } from './sort-rows.ts'

const queueLock = 0x71756575

/** Takes one step for one Project. False if there was nothing to do. */
export async function queueSome(sql: Sql, destinationId: string, now: Date): Promise<boolean> {
  if (!(await isBehind(sql, destinationId))) return false
  await sql.begin(async (tx) => {
    // Others who queue wait here. Sends go on during the slow part, which needs no lock on the destination.
    await tx`select pg_advisory_xact_lock(${queueLock}, hashtext(${destinationId}))`
    const approval = await approvalBehind(tx, destinationId)
    if (!approval) return
    const { projectId, ledger } = approval
    // Before the rows, so that every total that a laptop had sent by then is among them.
    const readToEnd = await readToEndByDevice(tx, projectId)
    const fresh = await blocksAfter(tx, ledger, approval.queuedThroughBlock, blocksAtOnce)
    const isCovered = consentOf(approval)
    const covered = fresh.filter((block) => block.rows.some((row) => isCovered(block, row)))
    const payloads = await makePayloads(tx, approval, covered)

    await lockDestination(tx, destinationId)
    if (!isDeepStrictEqual(approval, await approvalBehind(tx, destinationId, projectId))) return
    const parcels = await sortIntoParcels(tx, approval, fresh, readToEnd, now)
    await Promise.all([
      addPayloads(tx, ledger, payloads),
      addParcels(tx, parcels),
      tx`
        update export_approvals set queued_through_block = ${fresh.at(-1)?.id ?? approval.queuedThroughBlock}
        where destination_id = ${destinationId} and project_id = ${projectId}`,
    ])
  })
  return true
}

/** Whether it has stored rows that are not queued yet. */
export async function isBehind(sql: Queryable, destinationId: string): Promise<boolean> {
  return (await approvalBehind(sql, destinationId)) !== undefined
}

async function approvalBehind(
  sql: Queryable,
  destinationId: string,
  projectId?: string,
): Promise<Approval | undefined> {
  const [approval] = await sql<Approval[]>`
    select approval.*, target_id, ledger
    from export_approvals as approval
    join destinations on destinations.id = destination_id
    join projects on projects.id = project_id
    where destination_id = ${destinationId} and project_id = coalesce(${projectId ?? null}, project_id) and (
      queued_through_block < (select max(id) from usage_blocks where ledger = projects.ledger)
      or project_id = any(array(
        select project_id from export_parcels as held
        where target_id = (select target_id from destinations where id = ${destinationId})
          and state = 'held' and ${hasSettled(sql)}
      ))
    )
    order by queued_through_block desc limit 1`
  return approval
}

async function readToEndByDevice(tx: Transaction, projectId: string): Promise<Map<string, number>> {
  const journals = await tx<{ deviceId: string; at: Date }[]>`
    select device_id, max(read_to_end_at) as at from journals
    where project_id = ${projectId} and read_to_end_at is not null group by 1`
  return new Map(journals.map(({ deviceId, at }) => [deviceId, at.getTime()]))
}
