// A restore puts back exactly the backup, and then replays the decisions that only the overwritten database recorded.
import { setTimeout as sleep } from 'node:timers/promises'
import { keepBackup } from '../../db/backup/files.ts'
import type { Head } from '../../db/backup/format.ts'
import { dropTables, load, lockTables } from '../../db/backup/load.ts'
import {
  appendNewerRows,
  copyOverwritten,
  sawBackup,
  sharesKey,
  takeEditedTexts,
  takeMaintainerLinks,
} from '../../db/backup/overwritten.ts'
import {
  countRestored,
  dropRetentionTermsBetween,
  highestSpaceVersion,
  makeAllDevicesWait,
  renewKey,
  setAllSpaceVersions,
} from '../../db/backup/restored.ts'
import type { DatabaseAddress, Queryable, Transaction } from '../../db/connection.ts'
import { decisionsAfter, lastDecisionPosition, type Recorded } from '../../db/decisions.ts'
import type { ExportDecision } from '../../db/exporters/decisions.ts'
import { checkMajor, levelOf, type Migrations } from '../../db/levels.ts'
import { markAllTold } from '../../db/notices/announcements.ts'
import { quietChannelsThrough } from '../../db/notices/channels.ts'
import { skipPendingNotices } from '../../db/notices/notices.ts'
import { endAllApprovals } from '../../db/plans/participants.ts'
import { findOthers } from '../../db/presence.ts'
import { holdProvider } from '../../db/team/identities.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { eraAt, eraOf, versionsPerEra } from '../../protocol/plans/eras.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { type ReplayCounts, replayDecisions } from '../decisions/replay.ts'
import { utcTime } from './utc-time.ts'

/** The part of a restore that belongs to exports. All three steps run in the restore's transaction. */
export interface ExportsRestore<Current, Result> {
  /** Reads from the overwritten database what the decision record must not hold, such as credentials. */
  readCurrent(tx: Transaction): Promise<Current>
  replay(tx: Transaction, decision: Recorded<ExportDecision>, current: Current): Promise<void>
  /** Runs last. `current` is undefined if no readable database was overwritten. */
  finish(tx: Transaction, restoredAt: Date, current: Current | undefined): Promise<Result>
}

export interface RestoreOptions<Current, Result> {
  address: DatabaseAddress
  home: string
  migrations: Migrations
  /** Opens the backup, which `checkBackup` has passed. */
  read(): AsyncIterable<Buffer>
  overwrite: boolean
  exports: ExportsRestore<Current, Result>
}

export interface Restored<Result = unknown> {
  spaces: number
  projects: number
  /** The path of a backup of the data that was overwritten, if there was any. */
  replaced: string | null
  /** What the replay changed. Null unless the overwritten database was the same team's. */
  kept: ReplayCounts | null
  /** Whether the overwritten database had recorded every decision since the backup. */
  isContinuous: boolean
  waitingDevices: number
  destinations: Result
}

/** The key that is made once for a team, and so is the same in all its backups. */
const teamKey = 'reference'
/** The key that tells apart two copies of a team's database. Neither knows what was revoked in the other. */
const copyKey = 'copy'

/** Restores all or nothing. The store's connection must come from `withLongConnection`. */
export async function restoreBackup<Current, Result>(
  store: Store,
  options: RestoreOptions<Current, Result>,
): Promise<Restored<Result>> {
  await checkMajor(store.sql)
  await requireAlone(store.sql)
  return store.sql.begin('isolation level read committed', async (tx) => {
    await lockTables(tx, options.migrations)
    // A server may have started, or come back from a lost connection, since the first look.
    await requireAlone(tx)
    const replaced = await backUpOverwritten(tx, options)
    return { ...(await replaceData(tx, store, options)), replaced }
  })
}

/** The restore itself, for a caller that has made sure that nobody else writes. */
export async function replaceData<Current, Result>(
  tx: Transaction,
  store: Store,
  options: Pick<RestoreOptions<Current, Result>, 'migrations' | 'read' | 'exports'>,
): Promise<Omit<Restored<Result>, 'replaced'>> {
  const { migrations, exports } = options
  const overwritten = await readOverwritten(tx, options)
  await dropTables(tx, migrations)
  const head = await load(tx, migrations, options.read())
  const [madeAt, restoredAt] = [new Date(head.madeAt), store.now()]

  const ofSameTeam = overwritten && (await sharesKey(tx, teamKey)) ? overwritten : undefined
  const isContinuous = ofSameTeam ? await hasFullRecord(tx, head, ofSameTeam.level) : false
  const kept = ofSameTeam
    ? await replayNewerDecisions(tx, (decision) => exports.replay(tx, decision, ofSameTeam.ofExports))
    : null
  if (!isContinuous) {
    await makeAllDevicesWait(tx)
    await holdProvider(tx, restoredAt)
    await quietChannelsThrough(tx, restoredAt)
    await renewKey(tx, copyKey)
  }
  // An approval may have been withdrawn since the backup, or its revision replaced by a newer one.
  await endAllApprovals(tx)
  // A notice that waited at the time of the backup may have been sent since.
  await skipPendingNotices(tx)
  await markAllTold(tx)
  // Writes since the backup may have extended these terms. The server gives a new term to a space that has none.
  await dropRetentionTermsBetween(tx, madeAt, restoredAt)
  await beginEra(tx, restoredAt, overwritten?.highestVersion ?? 0)
  const destinations = await exports.finish(tx, restoredAt, overwritten?.ofExports)
  await audit(tx, store, 'restored', `The backup of ${utcTime(madeAt)}`)
  return { ...(await countRestored(tx)), kept, isContinuous, destinations }
}

/** Whether the overwritten database is the one that the backup came from, and not an earlier snapshot or a copy. */
async function hasFullRecord(tx: Transaction, head: Head, overwrittenLevel: number): Promise<boolean> {
  // An upgrade writes no audit entry for its backup, but the newer schema shows that the database outlived it.
  const wasUpgraded = head.before === 'upgrade' && overwrittenLevel > head.level
  return (wasUpgraded || (await sawBackup(tx, new Date(head.madeAt)))) && (await sharesKey(tx, copyKey))
}

async function replayNewerDecisions(
  tx: Transaction,
  replayExports: (decision: Recorded<ExportDecision>) => Promise<void>,
): Promise<ReplayCounts> {
  const lastOfBackup = await lastDecisionPosition(tx)
  await appendNewerRows(tx)
  // An edit may have taken a secret out, so its replay erases an older text unless the new one is there by then.
  const editedComments = await takeEditedTexts(tx)
  const counts = await replayDecisions(tx, await decisionsAfter(tx, lastOfBackup), replayExports)
  // Only a maintainer can make a link, so a space whose links were replaced needs the new ones.
  await takeMaintainerLinks(tx)
  return { ...counts, editedComments }
}

/** A running sidecar would go on sending, and a running server would accept writes that the restore then drops. */
async function requireAlone(sql: Queryable): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const others = await findOthers(sql)
    if (others.length === 0) return
    if (attempt === 10) {
      const places = others.map((address) => address ?? "the database's own machine").join(', ')
      throw new Failure('database_in_use', `A Planhouse server, sidecar or command uses the database, from ${places}.`)
    }
    // The connections of a process that has just stopped take a moment to close.
    await sleep(100)
  }
}

async function backUpOverwritten(tx: Transaction, options: RestoreOptions<unknown, unknown>): Promise<string | null> {
  if (!(await options.migrations.holdsData(tx))) return null
  if (options.overwrite) return keepBackup(options, 'restore')
  throw new Failure(
    'database_not_empty',
    'The database holds data, which a restore would replace. To go on, add --overwrite: a backup of it is kept first.',
  )
}

const undefinedTableOrColumn = ['42P01', '42703']

/** Returns undefined if the database has no schema, or one so new that this version cannot read it. */
async function readOverwritten<Current>(
  tx: Transaction,
  { migrations, exports }: Pick<RestoreOptions<Current, unknown>, 'migrations' | 'exports'>,
): Promise<{ level: number; highestVersion: number; ofExports: Current } | undefined> {
  const level = await levelOf(tx)
  if (level === 0) return undefined
  try {
    return await tx.savepoint(async (attempt) => {
      if (level < migrations.latest) await migrations.apply(attempt)
      await copyOverwritten(attempt)
      return {
        level,
        highestVersion: await highestSpaceVersion(attempt),
        ofExports: await exports.readCurrent(attempt),
      }
    })
  } catch (error) {
    if (level > migrations.latest && hasCode(error, ...undefinedTableOrColumn)) return undefined
    throw error
  }
}

/** Raises every space's version above any that a cache or an open page can have seen. */
async function beginEra(tx: Transaction, restoredAt: Date, highestOverwritten: number): Promise<void> {
  const highest = Math.max(highestOverwritten, await highestSpaceVersion(tx))
  await setAllSpaceVersions(tx, Math.max(eraAt(restoredAt), eraOf(highest) + 1) * versionsPerEra)
}
