import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  afterRestore,
  type ExportTerms,
  type RestoredExports,
  readExportTerms,
} from '../../db/exporters/after-restore.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { eraAt, eraOf, versionsPerEra } from '../../protocol/plans/eras.ts'
import type { DatabaseAddress, Queryable, Sql, Transaction } from '../connection.ts'
import { checkMajor, levelOf, levelsTable, type Migrations, schemaLock } from '../levels.ts'
import { findOthers } from '../presence.ts'
import { type Kept, keepDecisions, outlivedBackup, rememberDecisions, sharesKey } from './decisions.ts'
import { keepBackup } from './files.ts'
import { load } from './load.ts'

export interface RestoreOptions {
  address: DatabaseAddress
  home: string
  migrations: Migrations
  /** Opens the backup, which `checkBackup` has passed. */
  read(): AsyncIterable<Buffer>
  overwrite: boolean
  /** What a Plan's row is charged beside its text. */
  rowBytes: number
  now(): Date
  /** Runs last in the restore's transaction. */
  atEnd(tx: Transaction): Promise<void>
}

export interface Restored {
  spaces: number
  projects: number
  /** The path of a backup of the data that was overwritten, if there was any. */
  replaced: string | null
  /** Null unless the database was the same team's. */
  kept: Kept | null
  /** Whether the database knew all that was revoked, deleted and cleared since the backup. */
  isContinuous: boolean
  waitingDevices: number
  destinations: RestoredExports
}

/** All or nothing. `sql` is from `withLongConnection`. */
export async function restore(sql: Sql, options: RestoreOptions): Promise<Restored> {
  const { migrations, now } = options
  await checkMajor(sql)
  await requireAlone(sql)
  return sql.begin('isolation level read committed', async (tx) => {
    await tx`select pg_advisory_xact_lock(${schemaLock})`
    await shutOutWriters(tx, migrations)
    const replaced = await setAside(tx, options)
    const formerLevel = await levelOf(tx)
    const terms = await rememberFormer(tx, migrations, formerLevel)
    const tables = await migrations.tablesIn(tx)
    // Without `cascade`: a view that someone made stops the restore, instead of vanishing.
    await tx`drop table if exists ${tx(tables.concat(levelsTable))}`
    const head = await load(tx, migrations, options.read())
    const madeAt = new Date(head.madeAt)

    const isSameTeam = terms !== undefined && (await sharesKey(tx, 'reference'))
    const isSameCopy = isSameTeam && (await sharesKey(tx, 'lineage'))
    // The backup before an upgrade leaves no audit entry.
    const isContinuous = isSameCopy && (formerLevel > head.level || (await outlivedBackup(tx, madeAt)))
    const kept = isSameTeam ? await keepDecisions(tx, options.rowBytes) : null
    const restoredAt = now()
    if (!isContinuous) await undoExpiries(tx, madeAt, restoredAt)
    await beginEra(tx, restoredAt, isSameTeam)
    const waitingDevices = await holdDevices(tx, isContinuous)
    const destinations = await afterRestore(tx, restoredAt, terms)
    await options.atEnd(tx)
    const [counts] = await tx<[{ spaces: number; projects: number }]>`
      select (select count(*) from spaces) as spaces, (select count(*) from projects) as projects`
    return { ...counts, replaced, kept, isContinuous, waitingDevices, destinations }
  })
}

/** A sidecar would go on sending, and a server would take writes between the backup of what is replaced and its end. */
async function requireAlone(sql: Queryable): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const others = await findOthers(sql)
    if (others.length === 0) return
    if (attempt === 10) {
      const places = others.map((address) => address ?? "the database's own machine").join(', ')
      throw new Failure('database_in_use', `A Planhouse server, sidecar or command uses the database, from ${places}.`)
    }
    // The connections of one that has just stopped take a moment to go.
    await sleep(100)
  }
}

/** For one that was cut off at the first look, or has started since. Those that start from now on wait for `schemaLock`. */
async function shutOutWriters(tx: Transaction, migrations: Migrations): Promise<void> {
  const tables = await migrations.tablesIn(tx)
  // This mode lets the backup of what is replaced read.
  if (tables.length > 0) await tx`lock table ${tx(tables)} in exclusive mode`
  await requireAlone(tx)
}

async function setAside(tx: Transaction, options: RestoreOptions): Promise<string | null> {
  if (!(await options.migrations.holdsData(tx))) return null
  if (options.overwrite) return keepBackup(options, 'restore')
  throw new Failure(
    'database_not_empty',
    'The database holds data, which a restore would replace. To go on, add --overwrite: a backup of it is kept first.',
  )
}

const undefinedTableOrColumn = ['42P01', '42703']

/** Undefined if there is no schema, or one so new that this version cannot find its way in it. */
async function rememberFormer(
  tx: Transaction,
  migrations: Migrations,
  level: number,
): Promise<ExportTerms | undefined> {
  if (level === 0) return undefined
  try {
    return await tx.savepoint(async (attempt) => {
      if (level < migrations.latest) await migrations.apply(attempt)
      await rememberDecisions(attempt)
      return readExportTerms(attempt)
    })
  } catch (error) {
    if (level > migrations.latest && hasCode(error, ...undefinedTableOrColumn)) return undefined
    throw error
  }
}

/** Later writes may have lengthened these terms, and a server would delete the spaces at once. It now gives new ones. */
async function undoExpiries(tx: Transaction, madeAt: Date, restoredAt: Date): Promise<void> {
  await tx`update spaces set retained_until = null where retained_until > ${madeAt} and retained_until <= ${restoredAt}`
}

async function beginEra(tx: Transaction, restoredAt: Date, isSameTeam: boolean): Promise<void> {
  const former = isSameTeam ? tx`(select max(version) from former_spaces)` : tx`0`
  const [{ highest }] = await tx<
    [{ highest: number }]
  >`select greatest(max(version), ${former}, 0) as highest from spaces`
  await tx`update spaces set version = ${Math.max(eraAt(restoredAt), eraOf(highest) + 1) * versionsPerEra}`
}

/** Returns how many devices wait for the owner. */
async function holdDevices(tx: Transaction, isContinuous: boolean): Promise<number> {
  const isVouchedFor = isContinuous ? tx`id in (select id from former_devices where not is_waiting)` : tx`false`
  await tx`update devices set is_waiting = revoked_at is null and not ${isVouchedFor}`
  if (!isContinuous) {
    // The original may live on. Neither of the two then knows what the other revokes, and this key tells them apart.
    await tx`
      insert into keys (name, secret) values ('lineage', ${randomBytes(16)})
      on conflict (name) do update set secret = excluded.secret`
  }
  return (await tx`select from devices where is_waiting`).length
}
