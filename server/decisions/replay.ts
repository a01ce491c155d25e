// Makes recorded decisions again, on data that does not show them yet. A decision whose subject is absent does nothing.
import type { Transaction } from '../../db/connection.ts'
import { type Recorded, withoutRecording } from '../../db/decisions.ts'
import { cancelProjectExports } from '../../db/exporters/clears.ts'
import type { ExportDecision } from '../../db/exporters/decisions.ts'
import { deleteAnnouncement } from '../../db/notices/announcements.ts'
import { deleteChannel } from '../../db/notices/channels.ts'
import { updateComments } from '../../db/plans/comments.ts'
import { markLinksRevoked } from '../../db/plans/links.ts'
import { requestChangesAgain } from '../../db/plans/participants.ts'
import { beginSpaceState, endSpaceState, eraseComment } from '../../db/plans/replay.ts'
import { deleteSpaces, lockSpaces } from '../../db/plans/spaces.ts'
import { addDevice, listDevices, markConfirmed, markRevoked } from '../../db/team/devices.ts'
import { releaseProvider, setIdentities } from '../../db/team/identities.ts'
import {
  addPerson,
  lockPerson,
  markReinstated,
  markRemoved,
  type PersonRow,
  updatePerson,
} from '../../db/team/people.ts'
import { discardGeneration } from '../../db/usage/clear.ts'
import { addHistory, addProject } from '../../db/usage/journals.ts'

const nothingReplayed = {
  deletedSpaces: 0,
  deletedComments: 0,
  editedComments: 0,
  revokedLinks: 0,
  revokedDevices: 0,
  removedPeople: 0,
  clearedProjects: 0,
}

/** How many things a replay has deleted, edited, revoked, removed or cleared. */
export type ReplayCounts = typeof nothingReplayed

type ReplayExports = (decision: Recorded<ExportDecision>) => Promise<void>

export async function replayDecisions(
  tx: Transaction,
  decisions: Recorded[],
  replayExports: ReplayExports = async () => {},
): Promise<ReplayCounts> {
  const counts = { ...nothingReplayed }
  const liveBefore = await liveDeviceIds(tx)
  await withoutRecording(tx, async () => {
    for (const decision of decisions) {
      const ended = await replay(tx, decision, replayExports)
      if (ended) counts[ended]++
    }
  })
  // Devices are counted apart, because a removal revokes them too.
  const liveAfter = new Set(await liveDeviceIds(tx))
  return { ...counts, revokedDevices: liveBefore.filter((id) => !liveAfter.has(id)).length }
}

async function liveDeviceIds(tx: Transaction): Promise<string[]> {
  return (await listDevices(tx)).filter(({ revokedAt }) => !revokedAt).map(({ id }) => id)
}

/** Returns what the decision counts as, if it ended anything. */
async function replay(
  tx: Transaction,
  decision: Recorded,
  replayExports: ReplayExports,
): Promise<keyof ReplayCounts | false> {
  const { subject, at } = decision
  switch (decision.kind) {
    case 'space_deleted':
      return (await deleteIfPresent(tx, subject, at)) && 'deletedSpaces'
    case 'link_revoked':
      return (await markLinksRevoked(tx, [subject], at)) > 0 && 'revokedLinks'
    case 'comment_deleted':
      return (await eraseComment(tx, subject)) && 'deletedComments'
    case 'comment_edited':
      return (await eraseComment(tx, subject, at)) && 'deletedComments'
    case 'person_removed':
      return (await removeIfPresent(tx, subject, at)) && 'removedPeople'
    case 'project_cleared':
      return (await clearIfPresent(tx, subject, at)) && 'clearedProjects'
    case 'space_closed':
      await beginSpaceState(tx, subject, 'closedAt', at)
      break
    case 'space_reopened':
      await endSpaceState(tx, subject, 'closedAt', at)
      break
    case 'space_frozen':
      await beginSpaceState(tx, subject, 'frozenAt', at)
      break
    case 'space_unfrozen':
      await endSpaceState(tx, subject, 'frozenAt', at)
      break
    case 'request_for_changes_made':
      await findOrAddAgain(tx, decision.personId, decision.personName, at)
      await requestChangesAgain(tx, decision)
      break
    case 'request_for_changes_ended':
      await updateComments(tx, [subject], { standing: null })
      break
    case 'person_reinstated':
      await reinstateIfRemovedBy(tx, subject, at)
      break
    case 'announcement_ended':
      await deleteAnnouncement(tx, subject)
      break
    case 'channel_removed':
      await deleteChannel(tx, subject)
      break
    case 'person_changed':
      await changeAgain(tx, decision)
      break
    case 'provider_released':
      await releaseProvider(tx)
      break
    case 'device_connected':
      await connectAgain(tx, decision)
      break
    case 'device_revoked':
      await markRevoked(tx, subject, at)
      break
    case 'device_confirmed':
      await markConfirmed(tx, [subject])
      break
    case 'project_history_added':
      await addProjectAgain(tx, decision)
      break
    default:
      await replayExports(decision)
  }
  return false
}

async function deleteIfPresent(tx: Transaction, id: string, at: Date): Promise<boolean> {
  const isPresent = (await lockSpaces(tx, [id])).length > 0
  if (isPresent) await deleteSpaces(tx, [id], at)
  return isPresent
}

async function removeIfPresent(tx: Transaction, id: string, at: Date): Promise<boolean> {
  const person = await lockPerson(tx, id)
  await markRemoved(tx, id, at)
  return person?.removedAt === null
}

/** A later removal, made in another copy of the database, stays. */
async function reinstateIfRemovedBy(tx: Transaction, id: string, at: Date): Promise<void> {
  const removedAt = (await lockPerson(tx, id))?.removedAt
  if (removedAt && removedAt <= at) await markReinstated(tx, id)
}

async function clearIfPresent(tx: Transaction, id: string, at: Date): Promise<boolean> {
  const discarded = await discardGeneration(tx, id, at)
  if (discarded) await cancelProjectExports(tx, id)
  return Boolean(discarded?.rows)
}

async function findOrAddAgain(tx: Transaction, id: string, name: string, at: Date): Promise<PersonRow | undefined> {
  return (
    (await lockPerson(tx, id)) ??
    (await addPerson(tx, name, at, id)) ??
    // Someone had that name at the time of the backup, and was renamed since.
    (await addPerson(tx, `${name} (${id.slice(0, 8)})`, at, id))
  )
}

async function changeAgain(tx: Transaction, decision: Recorded & { kind: 'person_changed' }): Promise<void> {
  const { subject: id, at, name, role, email, isSelfAdded, identities } = decision
  await findOrAddAgain(tx, id, name, at)
  await updatePerson(tx, id, { role, email, isSelfAdded })
  await setIdentities(tx, id, identities)
}

async function connectAgain(tx: Transaction, decision: Recorded & { kind: 'device_connected' }): Promise<void> {
  const { subject: id, at, name, isLocal, personId, personName } = decision
  const person = await findOrAddAgain(tx, personId, personName, at)
  await addDevice(tx, { id, personId, name, isLocal }, at)
  if (person?.removedAt) await markRevoked(tx, id, at)
}

async function addProjectAgain(tx: Transaction, decision: Recorded & { kind: 'project_history_added' }): Promise<void> {
  const { subject: id, at, name, personId, history, source } = decision
  if (!(await lockPerson(tx, personId))) return
  await addProject(tx, { id, personId, name, source, createdAt: at })
  await addHistory(tx, history, id)
}
