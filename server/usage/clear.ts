// A clear has two steps. One small write hides a Project's rows at once. The same request then deletes them, or, if it
// is cut off, the server's next start does.

import { labelsOf } from '../../db/audit/labels.ts'
import { isOutage, type Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { cancelProjectExports } from '../../db/exporters/clears.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import { discardGeneration, purgeDiscarded } from '../../db/usage/clear.ts'
import { findJournals, hasAnyProject, markDeselected } from '../../db/usage/journals.ts'
import { lockProjects } from '../../db/usage/locks.ts'
import { counted } from '../../protocol/counted.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ClearResult } from '../../protocol/team/console.ts'
import type { Forget, Forgotten } from '../../protocol/usage/uploads.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

export async function hideProjects(tx: Transaction, store: Store, projectIds: string[]): Promise<ClearResult[]> {
  // Hiding a Project locks the destinations, so every Project is locked before the first one is hidden.
  await lockProjects(tx, projectIds)
  const results: ClearResult[] = []
  for (const id of new Set(projectIds)) results.push(await hideProject(tx, store, id))
  return results
}

async function hideProject(tx: Transaction, store: Store, projectId: string): Promise<ClearResult> {
  const now = store.now()
  const hidden = await discardGeneration(tx, projectId, now)
  if (!hidden) return { projectId, name: null, rows: 0, result: 'not_found', wasInFlight: false }
  await recordDecision(tx, now, { kind: 'project_cleared', subject: projectId })
  const [label] = await labelsOf(tx, 'projects', [projectId])
  await audit(tx, store, 'project_cleared', `${label}: ${counted(hidden.rows, 'row')}`)
  return { projectId, ...hidden, result: 'hidden', wasInFlight: await cancelProjectExports(tx, projectId) }
}

export async function finishClears({ sql }: Store, results: ClearResult[]): Promise<ClearResult[]> {
  try {
    await purgeDiscarded(sql)
  } catch (error) {
    if (isOutage(error)) return results
    throw error
  }
  return results.map((clear) => (clear.result === 'hidden' ? { ...clear, result: 'cleared' } : clear))
}

/** Clears all of the Projects or none. The results are in the order asked for. */
export async function clearProjects(store: Store, projectIds: string[]): Promise<ClearResult[]> {
  return finishClears(store, await store.sql.begin((tx) => hideProjects(tx, store, projectIds)))
}

/** Clears the Project that the device's own person has for this journal. Other people's rows of it stay. */
export async function forgetJournal(store: Store, device: DeviceRow, journal: Forget): Promise<Forgotten> {
  await markDeselected(store.sql, device.id, [journal.folder])
  const project = (await findJournals(store.sql, device, [journal]))[0]?.project
  if (!project) {
    if (!(await hasAnyProject(store.sql, device.id, journal))) return { rows: 0, wasInFlight: false }
    throw new Refusal('forbidden', 'Another person sent all of them first, so only they or the owner can clear them.')
  }
  const actor = { channel: 'laptop', name: `${device.person.name} on ${device.name}`, address: null } as const
  const [cleared] = await clearProjects({ ...store, actor }, [project.id])
  return { rows: cleared?.rows ?? 0, wasInFlight: cleared?.wasInFlight ?? false }
}
