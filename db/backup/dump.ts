import { Readable } from 'node:stream'
import { version } from '../../package.json'
import { Failure } from '../../protocol/errors.ts'
import type { Sql } from '../connection.ts'
import { levelOf, type Migrations } from '../levels.ts'
import { describeTables, sequencesOf } from './catalog.ts'
import { encodeBackup, type Head } from './format.ts'

// With the token key, an id from these would let whoever has the file into the console.
const leftEmpty = ['sign_ins', 'one_time_links']

export interface Dumped {
  madeAt: Date
  bytes: number
}

/**
 * Gives `write` a backup of one moment, whatever the schema's level. No writer waits for it. The caller sees to it
 * that `schemaLock` is held: a snapshot does not protect against a change of schema.
 */
export function dump(
  sql: Sql,
  migrations: Migrations,
  write: (file: AsyncIterable<Buffer>) => Promise<void>,
): Promise<Dumped> {
  return sql.begin('isolation level repeatable read read only', async (tx) => {
    const dumped = { madeAt: new Date(), bytes: 0 }
    const level = await levelOf(tx)
    if (level === 0) throw nothingToBackUp('This database')
    // ISO reads the same under any setting of the server that restores it.
    await tx`set local datestyle = 'ISO'`
    const names = await migrations.tablesIn(tx)
    const [tables, sequences] = await Promise.all([describeTables(tx, names), sequencesOf(tx, names)])
    const head: Head = { version, madeAt: dumped.madeAt.toISOString(), level, tables, sequences }
    const file = encodeBackup(head, async ({ name, columns }) =>
      leftEmpty.includes(name) ? Readable.from([]) : tx`copy ${tx(name)} (${tx(columns)}) to stdout`.readable(),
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
