import { basename } from 'node:path'
import type { Transaction } from '../../db/connection.ts'
import { type Imported, importFile, lockImports, wasImported } from '../../db/import/import.ts'
import { findSqliteFile, type SqliteFile } from '../../db/import/sqlite-file.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure } from '../../protocol/errors.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import { audit } from '../../server/audit/record.ts'
import type { ConfigFlags } from '../config/load.ts'
import type { Settings } from '../config/settings.ts'
import { withStore } from '../team/store.ts'
import type { Output } from '../terminal.ts'
import { keepTheUrl, summaryOf, warningsOf } from './report.ts'

export async function importCommand(
  name: string,
  flags: ConfigFlags & { keepExpired?: boolean },
  buildFolder: string,
): Promise<Output> {
  const file = await findSqliteFile(name)
  return withStore(flags, buildFolder, async ({ sql, config, publicUrl }) => {
    const imported = await sql
      .begin(async (tx) => {
        await lockImports(tx)
        return importAndAudit(tx, file, config.values, flags)
      })
      .catch((error) => {
        throw error instanceof Failure ? new Failure(error.code, `${error.message} Nothing was imported.`) : error
      })
    const warnings = [...warningsOf(imported, file, config.values), keepTheUrl(publicUrl)]
    return { text: [summaryOf(imported, file), ...warnings].join('\n\n'), json: { ...imported, warnings } }
  })
}

export async function importAndAudit(
  tx: Transaction,
  file: SqliteFile,
  settings: Settings,
  { keepExpired = false, signal }: { keepExpired?: boolean; signal?: AbortSignal },
): Promise<Imported> {
  const now = new Date()
  // The old server still served them, and with retention off it clears every expiry. A repeat decides nothing anew.
  keepExpired ||= !settings.retentionDays && !(await wasImported(tx, file))
  const imported = await importFile(tx, file, { now, keepExpired, rowBytes, quotas: settings, signal })
  const count = imported.spaces.added + imported.spaces.updated
  if (count > 0)
    await audit(tx, { now: () => now }, 'imported', `${counted(count, 'space')} from ${basename(file.name)}`)
  return imported
}
