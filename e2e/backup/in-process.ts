// The real backup and restore, without the commands, for tests that have their own clock and keep their server running.
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { dropTables } from '../../db/backup/load.ts'
import { Migrations } from '../../db/levels.ts'
import { withLongConnection } from '../../db/long-connection.ts'
import { exportsRestore } from '../../exporters/restore.ts'
import { takeBackup } from '../../server/restore/backup.ts'
import { replaceData } from '../../server/restore/restore.ts'

const migrations = new Migrations('db/migrations')

/** Returns a function that restores the backup: `over` the database, or as into an empty one. */
export async function backUpInProcess(url, now) {
  let file = Buffer.alloc(0)
  const write = async (content) => {
    file = await buffer(content)
  }
  await withLongConnection(url, (sql) => takeBackup(sql, migrations, { name: 'memory', write }))
  const options = { migrations, read: () => Readable.from([file]), exports: exportsRestore }
  return ({ over = false } = {}) =>
    withLongConnection(url, (sql) =>
      sql.begin(async (tx) => {
        if (!over) await dropTables(tx, migrations)
        return replaceData(tx, { sql, now }, options)
      }),
    )
}
