import { lockImports } from '../../db/import/imports.ts'
import { findSqliteFile } from '../../db/import/sqlite-file.ts'
import { Failure } from '../../protocol/errors.ts'
import { importFile } from '../../server/import/import.ts'
import type { ConfigFlags } from '../config/load.ts'
import { withStore } from '../team/store.ts'
import type { Output } from '../terminal.ts'
import { keepTheUrl, summaryOf, warningsOf } from './report.ts'

export async function importCommand(
  name: string,
  flags: ConfigFlags & { keepExpired?: boolean },
  buildFolder: string,
): Promise<Output> {
  const file = await findSqliteFile(name)
  return withStore(flags, buildFolder, async ({ sql, now, config, publicUrl }) => {
    const imported = await sql
      .begin(async (tx) => {
        await lockImports(tx)
        return importFile(tx, file, { now: now(), settings: config.values, keepExpired: flags.keepExpired })
      })
      .catch((error) => {
        throw error instanceof Failure ? new Failure(error.code, `${error.message} Nothing was imported.`) : error
      })
    const warnings = [...warningsOf(imported, file, config.values), keepTheUrl(publicUrl)]
    return { text: [summaryOf(imported, file), ...warnings].join('\n\n'), json: { ...imported, warnings } }
  })
}
