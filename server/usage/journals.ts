// Which Project a journal's rows go to, and what a laptop reports about its journals.
import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { type DeviceRow, findDevice } from '../../db/team/devices.ts'
import {
  addHistory,
  addProject,
  findJournals,
  type KnownJournal,
  markDeselected,
  newProjectId,
  saveClaimedLine,
  saveCollector,
  saveJournals,
  saveLaptopsProjectName,
} from '../../db/usage/journals.ts'
import { lockOutUploads } from '../../db/usage/locks.ts'
import { Refusal } from '../../protocol/errors.ts'
import { type DeviceStatus, type JournalStatus, type StatusReply, sourceNames } from '../../protocol/usage/uploads.ts'
import type { Store } from '../context.ts'

/** The device's person may have been removed while its request waited for the lock on them. */
export async function requireUnrevoked(tx: Transaction, { id }: DeviceRow): Promise<void> {
  if ((await findDevice(tx, id))?.revokedAt) throw new Refusal('unauthorized', 'This laptop has just been revoked.')
}

/** Starts the Project if the person has none for this journal, and gives it the journal's history and name. */
export async function saveProject(
  tx: Transaction,
  {
    id,
    personId,
    name,
    history,
    source,
  }: { id: string; personId: string } & Pick<JournalStatus, 'name' | 'history' | 'source'>,
  stored: KnownJournal['project'],
  now: Date,
): Promise<void> {
  if (!stored) await addProject(tx, { id, personId, name, source, createdAt: now })
  else if (stored.name !== name && !stored.isRenamed) await saveLaptopsProjectName(tx, id, name)
  if (!history || stored?.hasHistory) return
  await addHistory(tx, history, id)
  await recordDecision(tx, now, { kind: 'project_history_added', subject: id, name, personId, history, source })
}

/** It is one transaction, however many journals the laptop has. */
export function takeStatus(store: Store, device: DeviceRow, status: DeviceStatus): Promise<StatusReply> {
  return store.sql.begin(async (tx) => {
    await lockOutUploads(tx, device.person.id)
    await requireUnrevoked(tx, device)
    await saveCollector(tx, device.id, status)
    const { journals: sent, sources = sourceNames } = status
    const journals = sent ? await takeJournals(tx, device, sources, sent, store.now()) : []
    if (status.deselected) await markDeselected(tx, device.id, status.deselected)
    return { journals }
  })
}

async function takeJournals(
  tx: Transaction,
  device: DeviceRow,
  sources: readonly string[],
  sent: JournalStatus[],
  now: Date,
): Promise<StatusReply['journals']> {
  const personId = device.person.id
  const known = await findJournals(tx, device, sent)
  const inLockOrder = sent
    .map((journal, index) => ({ journal, ...(known[index] as KnownJournal) }))
    .sort((a, b) => ((a.project?.id ?? '') < (b.project?.id ?? '') ? -1 : 1))
  const selected = []
  for (const { journal, project, throughLine } of inLockOrder) {
    const { name, history, source, state, throughLine: acknowledged = 0 } = journal
    // A journal that cannot be read gets a Project even without a row, so that the report can say that it is missing.
    const id = project?.id ?? (state === 'readable' ? null : await newProjectId(tx, personId, history))
    if (id) await saveProject(tx, { id, personId, name, history, source }, project, now)
    const lacksLines = throughLine < acknowledged
    if (history && lacksLines) await saveClaimedLine(tx, history, device.id, acknowledged)
    selected.push({ ...journal, projectId: id, isReadToEnd: journal.isReadToEnd && !lacksLines })
  }
  await saveJournals(tx, device.id, sources, selected, now)
  return known.map(({ throughLine }) => ({ throughLine }))
}
