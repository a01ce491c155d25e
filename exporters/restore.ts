// What a restore does to exports. All of it runs in the restore's transaction, with no sidecar at work.
import type { Transaction } from '../db/connection.ts'
import { findOrAddTarget } from '../db/exporters/addresses.ts'
import { listApprovals, saveApprovals } from '../db/exporters/approvals.ts'
import type { DestinationDecision, ExportDecision } from '../db/exporters/decisions.ts'
import * as destinations from '../db/exporters/destinations.ts'
import { saveLastRestore } from '../db/exporters/last-restore.ts'
import {
  deleteExporter,
  listExporters,
  listPackages,
  type StoredPackage,
  savePackage,
} from '../db/exporters/packages.ts'
import { deleteKey, findPublicKey, markGone, publishKey, replaceKey } from '../db/exporters/sidecar.ts'
import { canonicalEndpoint } from '../protocol/exporters/endpoint.ts'
import { pausedFor } from './delivery/backoff.ts'
import { clearBlocks, stopItems, withdraw } from './outbox/consent.ts'
import { changeEntries } from './outbox/entries.ts'
import { addAddress } from './outbox/same-place.ts'
import { advance } from './outbox/states.ts'

type Destination = destinations.DestinationRow

/** What the decision record must not hold, read from the database that the restore overwrites. */
interface Overwritten {
  destinations: Destination[]
  packages: StoredPackage[]
  publicKey: string | undefined
  /** The replay adds the names of the backup's destinations that it revokes. */
  revoked: string[]
}

/** Each list holds names of destinations. */
export interface RestoredExports {
  paused: string[]
  /** These were revoked, or pointed at another place, since the backup. */
  revoked: string[]
  /** The overwritten database had these, and the restored one does not. */
  lost: string[]
}

export const exportsRestore = { readCurrent, replay, finish }

async function readCurrent(tx: Transaction): Promise<Overwritten> {
  return {
    destinations: await destinations.listDestinations(tx),
    packages: await listPackages(tx),
    publicKey: await findPublicKey(tx),
    revoked: [],
  }
}

async function replay(tx: Transaction, decision: ExportDecision & { at: Date }, current: Overwritten): Promise<void> {
  const { subject, at } = decision
  switch (decision.kind) {
    case 'project_cleared_on_laptop':
      return clearBlocks(tx, subject, decision.blocks, at)
    case 'sidecar_key_replaced':
      if (subject !== (await findPublicKey(tx))) await replaceKey(tx, subject)
      return
    case 'exporter_changed': {
      await deleteExporter(tx, subject)
      const approved = current.packages.find(({ id }) => id === subject)
      return approved && savePackage(tx, approved, approved.approvedAt)
    }
    case 'exports_listed':
      for (const it of await destinations.listDestinations(tx)) {
        if (it.targetId <= decision.lastTarget && decision.targets[it.id] !== it.targetId)
          await revoke(tx, it, at, current)
      }
      for (const { id } of await listExporters(tx)) if (!decision.exporters.includes(id)) await deleteExporter(tx, id)
      return
    default: {
      const restored = await destinations.findDestination(tx, subject)
      return restored && replayOnDestination(tx, restored, decision, current)
    }
  }
}

async function replayOnDestination(
  tx: Transaction,
  restored: Destination,
  decision: DestinationDecision & { at: Date },
  current: Overwritten,
): Promise<void> {
  const { at } = decision
  const latest = current.destinations.find(({ id, targetId }) => id === restored.id && targetId === restored.targetId)
  const { sealedCredentials = null, savedKeys = [] } = latest ?? {}
  switch (decision.kind) {
    case 'destination_revoked':
    case 'destination_moved':
      return revoke(tx, restored, at, current)
    case 'destination_readdressed':
      if (latest && (await copyAddress(tx, latest))) return
      return revoke(tx, restored, at, current)
    case 'destination_credentials_saved':
      return destinations.updateDestination(tx, restored.id, { sealedCredentials, savedKeys })
    case 'destination_names_changed':
      return destinations.updateDestination(tx, restored.id, { sendNames: decision.sendNames })
    case 'destination_projects_withdrawn':
      return withdraw(tx, restored, decision.projectIds, at)
    case 'destination_projects_approved': {
      // What the backup has waiting may be older than this consent, so it is queued again from the first block.
      const since = decision.since === null ? null : new Date(decision.since)
      if (since) await stopItems(tx, restored, decision.projectIds, at)
      return saveApprovals(tx, restored.id, decision.projectIds, { since, skipsStoredRows: false })
    }
  }
}

async function revoke(tx: Transaction, restored: Destination, at: Date, current: Overwritten): Promise<void> {
  const projectIds = (await listApprovals(tx, restored.id)).map(({ projectId }) => projectId)
  await withdraw(tx, restored, projectIds, at)
  await destinations.deleteDestination(tx, restored.id)
  current.revoked.push(restored.name)
}

/** Returns false if another destination of the backup has that address. */
async function copyAddress(tx: Transaction, latest: Destination): Promise<boolean> {
  const { id, targetId, endpoint, externalProject, sealedCredentials, savedKeys, exporter } = latest
  const address = { endpoint: canonicalEndpoint(endpoint, exporter?.hints.apiPath), externalProject }
  const holder = await destinations.findDestinationAt(tx, await findOrAddTarget(tx, address))
  if (holder && holder.id !== id) return false
  await addAddress(tx, targetId, address)
  await destinations.updateDestination(tx, id, { endpoint, externalProject, sealedCredentials, savedKeys })
  return true
}

/** Whatever the backup has waiting may have been sent since, so it becomes unconfirmed and every destination pauses. */
async function finish(tx: Transaction, restoredAt: Date, current: Overwritten | undefined): Promise<RestoredExports> {
  await saveLastRestore(tx, restoredAt)
  // Held items, like rows that are not queued yet, are judged by `findMaybeSent` when their turn comes.
  const states = ['pending', 'sending', 'refused', 'resending'] as const
  await changeEntries(tx, { states }, (entry) => advance(entry, 'restored', restoredAt))
  const restored = await destinations.listDestinations(tx)
  for (const it of restored) await destinations.restartDestination(tx, it, { backoff: pausedFor('restored') })

  await markGone(tx)
  // If nothing is sealed to the backup's key, this machine's key can take its place.
  if (!restored.some(({ sealedCredentials }) => sealedCredentials)) await deleteKey(tx)
  if (current?.publicKey) await publishKey(tx, current.publicKey)
  const lost = current?.destinations.filter(({ id }) => !restored.some((it) => it.id === id)) ?? []
  return {
    paused: restored.map(({ name }) => name),
    revoked: current?.revoked ?? [],
    lost: lost.map(({ name }) => name),
  }
}
