// A clear has two steps. One small write hides a Project's rows; they are then removed, by whoever gets there.

import { labelsOf } from '../../db/audit/labels.ts'
import { isOutage, type Transaction } from '../../db/connection.ts'
import { cancelProjectExports } from '../../db/exporters/clears.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import { discardLedger, purgeDiscarded } from '../../db/usage/clear.ts'
import { findProject } from '../../db/usage/journals.ts'
import { counted } from '../../protocol/counted.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ClearResult } from '../../protocol/team/console.ts'
import type { Forget, Forgotten } from '../../protocol/usage/uploads.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

export async function hideProject(tx: Transaction, store: Store, projectId: string): Promise<ClearResult> {
  const hidden = await discardLedger(tx, projectId, store.now())
  if (!hidden) return { projectId, name: null, rows: 0, result: 'not_found', wasInFlight: false }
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

/** All are hidden, or none. The results are in the order asked for. */
export async function clearProjects(store: Store, projectIds: string[]): Promise<ClearResult[]> {
  const hidden = await store.sql.begin(async (tx) => {
    const results: ClearResult[] = []
    // In order, so that two clears cannot deadlock.
    for (const id of [...new Set(projectIds)].sort()) results.push(await hideProject(tx, store, id))
    return results.sort((a, b) => projectIds.indexOf(a.projectId) - projectIds.indexOf(b.projectId))
  })
  return finishClears(store, hidden)
}

export async function forgetJournal(store: Store, device: DeviceRow, journal: Forget): Promise<Forgotten> {
  const project = await findProject(store.sql, device.person.id, journal)
  if (!project) return { rows: 0, wasInFlight: false }
  if (project.personId !== device.person.id) {
    throw new Refusal('forbidden', 'Another person sent this project first, so only they or the owner can clear it.')
  }
  const actor = { channel: 'laptop', name: `${device.person.name} on ${device.name}`, address: null } as const
  const [cleared] = await clearProjects({ ...store, actor }, [project.id])
  return { rows: cleared?.rows ?? 0, wasInFlight: cleared?.wasInFlight ?? false }
}
