import { noteLostLines } from '../../db/exporters/doubt.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import {
  addHistory,
  addProject,
  findCursor,
  findProject,
  type JournalIdentity,
  linkJournal,
  lockNewProjects,
  saveStatus,
} from '../../db/usage/journals.ts'
import type { DeviceStatus, StatusReply } from '../../protocol/usage/uploads.ts'
import type { Store } from '../context.ts'

/** The id of the journal's Project, which this starts if there is none. */
export async function adoptJournal(
  { sql, now }: Store,
  device: DeviceRow,
  journal: JournalIdentity & { name: string },
): Promise<string> {
  const known = await findProject(sql, device.person.id, journal)
  if (known?.hasHistory) {
    await linkJournal(sql, device, { ...journal, projectId: known.id }, now())
    return known.id
  }
  return sql.begin(async (tx) => {
    await lockNewProjects(tx)
    const found = await findProject(tx, device.person.id, journal)
    const projectId = found?.id ?? (await addProject(tx, device.person.id, journal, now()))
    if (journal.history) await addHistory(tx, journal.history, projectId)
    await linkJournal(tx, device, { ...journal, projectId }, now())
    return projectId
  })
}

export async function takeStatus(store: Store, device: DeviceRow, status: DeviceStatus): Promise<StatusReply> {
  const { sql, now } = store
  const journals: StatusReply['journals'] = []
  for (const journal of status.journals) {
    if (journal.state === 'readable') {
      const project = await findProject(sql, device.person.id, journal)
      await linkJournal(sql, device, { ...journal, projectId: project?.id ?? null }, now())
    } else {
      // It gets a Project even without a row, so that the report can say that it is missing.
      await adoptJournal(store, device, journal)
    }
    const { history, throughLine: acknowledged = 0 } = journal
    const throughLine = history ? await findCursor(sql, history, device.id) : 0
    if (history && acknowledged > throughLine) await noteLostLines(sql, history, device.id, acknowledged)
    journals.push({ throughLine })
  }
  await saveStatus(sql, device.id, status)
  return { journals }
}
