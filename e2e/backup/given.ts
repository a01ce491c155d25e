import { createReadStream } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { BackupReader, encodeBackup } from '../../db/backup/format.ts'
import { connect } from '../../db/connection.ts'
import { givenTeam } from '../collector/team.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop, serve } from '../support/processes.ts'

/** A team whose server keeps its address, whichever database it is started on. */
export async function givenServer(env, flags) {
  const team = await givenTeam(env, flags)
  let running = team.server
  return Object.assign(team, {
    stop: () => running.stop(),
    async start() {
      running = await serve(team.owner.env, flags)
    },
    async backUp() {
      const file = join(tempFolder(), 'team.backup')
      await team.owner.json('backup', file)
      return file
    },
    async restore(file) {
      await team.stop()
      const restored = await team.owner.json('restore', file, '--overwrite')
      await team.start()
      return restored
    },
    /** As after the loss of the machine. An empty DATABASE_URL is the private PostgreSQL. */
    async loseEverything(databaseUrl) {
      await team.stop()
      Object.assign(team.owner.env, await emptyPlace(databaseUrl))
    },
  })
}

async function emptyPlace(databaseUrl) {
  return { PLANHOUSE_HOME: tempFolder(), DATABASE_URL: databaseUrl ?? (await createDatabase()) }
}

export const shellOnEmptyDatabase = async () => createLaptop(await emptyPlace())

/** A connection that a restore does not take for a server's. */
export function outsiderOn({ DATABASE_URL }) {
  const sql = connect(DATABASE_URL, { query_timeout: 0, connection: { application_name: 'test' } })
  atEnd(() => sql.end({ timeout: 0 }))
  return sql
}

export const collect = (laptop) => laptop.json('collect', '--once', '--all')

/** A copy of a backup that is whole by its checksum, with `change(head, rowsByTable)` made to it. */
export async function forged(file, change) {
  const reader = new BackupReader(createReadStream(file))
  const [head, rows] = [await reader.head(), {}]
  for (const { name } of head.tables) rows[name] = String(await buffer(reader.rows()))
  change(head, rows)
  const path = join(tempFolder(), 'forged')
  await writeFile(
    path,
    encodeBackup(head, async ({ name }) => [Buffer.from(rows[name] ?? '')]),
  )
  return path
}
