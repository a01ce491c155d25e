// Consent that has ended stays ended when a backup from before is restored over the database.
import type { Transaction } from '../connection.ts'
import { type VoidBlocks, voidBlocks } from './clears.ts'
import { approvedProjects, postponeConsent, withdrawProjects } from './consent.ts'
import {
  type DestinationRow,
  deleteDestination,
  findOrAddTarget,
  listDestinations,
  setSendNames,
} from './destinations.ts'
import { approvePackage, bundledSource, type ExporterPackage } from './packages.ts'
import { findPublicKey, replaceKey } from './sidecar.ts'

export interface ExportTerms {
  /** Tells whether a backup is this team's. */
  referenceKey: Buffer
  publicKey: string | undefined
  packages: (ExporterPackage & { approvedAt: Date })[]
  /** Every address that has ever had a destination. */
  targets: { id: number; endpoint: string; externalProject: string }[]
  destinations: DestinationRow[]
  approvals: { destinationId: string; projectId: string; since: Date | null; voidThroughBlock: VoidBlocks }[]
}

/** Reads them from a migrated database, before a restore overwrites it. */
export async function readExportTerms(tx: Transaction): Promise<ExportTerms> {
  const [{ secret }] = await tx<[{ secret: Buffer }]>`select secret from keys where name = 'reference'`
  return {
    referenceKey: secret,
    publicKey: await findPublicKey(tx),
    packages: await tx`select * from exporters where source <> ${bundledSource}`,
    targets: await tx`select id, endpoint, external_project from export_targets`,
    destinations: await listDestinations(tx),
    approvals: await tx`select destination_id, project_id, since, void_through_block from export_approvals`,
  }
}

/** Returns the names of the backup's destinations that stay revoked, and of those that the backup lacks. */
export async function keepTerms(tx: Transaction, terms: ExportTerms): Promise<{ revoked: string[]; lost: string[] }> {
  const revoked: string[] = []
  // That another team's database lacks a thing, as a new one does, revokes nothing.
  if ((await tx`select from keys where name = 'reference' and secret = ${terms.referenceKey}`).length > 0) {
    const ofBackup = await listDestinations(tx)
    for (const restored of ofBackup) if (!(await keepConsent(tx, restored, terms))) revoked.push(restored.name)
    // So that the restore of a later backup can tell that these were given up.
    for (const { id, endpoint, externalProject } of terms.targets) {
      if (!terms.destinations.some(({ targetId }) => targetId === id))
        await findOrAddTarget(tx, endpoint, externalProject)
    }
    await tx`delete from exporters where source <> ${bundledSource}`
    for (const approved of terms.packages) await approvePackage(tx, approved, approved.approvedAt)
    if (terms.publicKey && terms.publicKey !== (await findPublicKey(tx))) await replaceKey(tx, terms.publicKey)
    for (const restored of ofBackup) await keepCredentials(tx, restored, terms)
  }
  const left = new Set((await listDestinations(tx)).map(({ id }) => id))
  return { revoked, lost: terms.destinations.filter(({ id }) => !left.has(id)).map(({ name }) => name) }
}

function sameIn({ destinations }: ExportTerms, { id, endpoint, externalProject }: DestinationRow) {
  return destinations.find((it) => it.id === id && it.endpoint === endpoint && it.externalProject === externalProject)
}

/** Those that were replaced or emptied since the backup may have leaked. */
async function keepCredentials(tx: Transaction, restored: DestinationRow, terms: ExportTerms): Promise<void> {
  const kept = sameIn(terms, restored)
  if (!kept || kept.revision <= restored.revision) return
  await tx`
    update destinations set
      sealed_credentials = ${kept.sealedCredentials}, saved_keys = ${kept.savedKeys}::text[], revision = ${kept.revision}
    where id = ${kept.id}`
}

/** Narrows a restored destination to what both databases allow. False if that is nothing, and it is gone. */
async function keepConsent(tx: Transaction, restored: DestinationRow, terms: ExportTerms): Promise<boolean> {
  const { id, externalProject } = restored
  const [target] = await tx`select endpoint from export_targets where id = ${restored.targetId}`
  // Where the backup is the newer of the two, the overwritten database never knew it.
  if (!terms.targets.some((it) => it.endpoint === target?.endpoint && it.externalProject === externalProject))
    return true

  const kept = sameIn(terms, restored)
  const approvals = kept ? terms.approvals.filter(({ destinationId }) => destinationId === id) : []
  const stillApproved = new Set(approvals.map(({ projectId }) => projectId))
  const withdrawn = (await approvedProjects(tx, id)).filter((projectId) => !stillApproved.has(projectId))
  await withdrawProjects(tx, restored, withdrawn)
  if (!kept) {
    await deleteDestination(tx, id)
    return false
  }
  for (const { projectId, since, voidThroughBlock } of approvals) {
    if (since) await postponeConsent(tx, restored, projectId, since)
    if (Object.keys(voidThroughBlock).length > 0) await voidBlocks(tx, projectId, voidThroughBlock, restored.targetId)
  }
  await setSendNames(tx, id, restored.sendNames && kept.sendNames)
  return true
}
