import { Readable } from 'node:stream'
import { version } from '../../package.json'
import { Failure } from '../../protocol/errors.ts'
import type { Sql } from '../connection.ts'
import { levelOf, type Migrations } from '../levels.ts'
import { describeTables, sequencesOf } from './catalog.ts'
import { encodeBackup, type Head } from './format.ts'
import { tableRules } from './tables.ts'

export interface Dumped {
  madeAt: Date
  bytes: number
}

/**
 * Gives `write` a backup of one moment, whatever the schema's level. No writer waits for it. The caller must hold
 * `schemaLock`, because a snapshot does not protect against a change of schema.
 */
export function dump(
  sql: Sql,
  migrations: Migrations,
  write: (file: AsyncIterable<Buffer>) => Promise<void>,
  before?: Head['before'],
): Promise<Dumped> {
  return sql.begin('isolation level repeatable read read only', async (tx) => {
    const dumped = { madeAt: new Date(), bytes: 0 }
    const level = await levelOf(tx)
    if (level === 0) throw nothingToBackUp('This database')
    const names = await migrations.tablesIn(tx)
    const [tables, sequences] = await Promise.all([describeTables(tx, names), sequencesOf(tx, names)])
    const head: Head = { version, madeAt: dumped.madeAt.toISOString(), level, before, tables, sequences }
    const file = encodeBackup(head, async ({ name, columns }) =>
      tableRules[name] === 'omitted' ? Readable.from([]) : tx`copy ${tx(name)} (${tx(columns)}) to stdout`.readable(),
    )
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const bytes of file) {
        dumped.bytes += bytes.length
        yield bytes
      }
    }
    await write(counted())
    return dumped
  })
}

export function nothingToBackUp(where: string): Failure {
  return new Failure(
    'nothing_to_back_up',
    `${where} has never had a Planhouse server. Give this command the server's PLANHOUSE_HOME and DATABASE_URL.`,
  )
}
