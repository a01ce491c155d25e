import { createReadStream } from 'node:fs'
import { mkdir, readdir, rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { writeBackupFile } from '../../db/backup/files.ts'
import { checkBackup } from '../../db/backup/format.ts'
import { Migrations } from '../../db/levels.ts'
import { withLongConnection } from '../../db/long-connection.ts'
import type { Database } from '../../db/open.ts'
import type { Context } from '../context.ts'
import { todayOf } from '../notices/calendar.ts'
import { takeBackup } from '../restore/backup.ts'

const dailyName = /^planhouse-daily-\d{4}-\d\d-\d\d\.backup$/

/** Takes and checks today's backup unless the folder has it, and only then removes the oldest. */
export async function backUpDaily(context: Context, database: Database, signal: AbortSignal): Promise<void> {
  const { backupFolder, backupsKept } = context.policy()
  if (!backupFolder) return
  const folder = resolve(backupFolder)
  const name = `planhouse-daily-${todayOf(context)}.backup`
  const path = join(folder, name)
  await mkdir(folder, { recursive: true, mode: 0o700 })

  async function write(content: AsyncIterable<Buffer>): Promise<void> {
    await writeBackupFile(path, content, (draft) => checkBackup(createReadStream(draft)))
  }

  await withLongConnection(
    database.address,
    async (sql) => {
      // Several servers may share the folder. The lock ends with this connection.
      await sql`select pg_advisory_lock(hashtext('planhouse daily backup'))`
      const earlier = (await readdir(folder)).filter((file) => dailyName.test(file)).sort()
      if (earlier.includes(name)) return
      const { bytes } = await takeBackup(sql, new Migrations(database.migrationsFolder), { name: path, write })
      context.log.info({ file: path, bytes }, 'Took and checked the daily backup')
      for (const file of earlier.slice(0, Math.max(0, earlier.length + 1 - backupsKept))) await rm(join(folder, file))
    },
    signal,
  )
}
