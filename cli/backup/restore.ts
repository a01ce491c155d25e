import { checkLevel } from '../../db/backup/load.ts'
import { Migrations } from '../../db/levels.ts'
import { withDatabaseAsItIs } from '../../db/open.ts'
import { purgeDiscarded } from '../../db/usage/clear.ts'
import { exportsRestore } from '../../exporters/restore.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { restoreBackup } from '../../server/restore/restore.ts'
import { utcTime } from '../../server/restore/utc-time.ts'
import { isInImage } from '../config/home.ts'
import { describeRestoredExports } from '../exporters/after-restore.ts'
import { stopSignal } from '../serve/stop-signal.ts'
import { findStore } from '../team/store.ts'
import { type Output, printNote } from '../terminal.ts'
import type { BackupFlags } from './backup.ts'
import { describeRestore } from './restore-text.ts'
import { openBackup } from './source.ts'

interface RestoreFlags extends BackupFlags {
  check?: boolean
}

export async function restore(file: string, flags: RestoreFlags, buildFolder: string): Promise<Output> {
  const { place, config } = await findStore(flags, buildFolder)
  const migrations = new Migrations(place.migrationsFolder)
  // A restore unpacks it as it loads, and is undone if that fails.
  const { head, read, close } = await openBackup(file, { unpack: Boolean(flags.check) })
  try {
    checkLevel(head, migrations)
    const { madeAt, version } = head
    const whole = `The backup is whole. Planhouse ${version} made it at ${utcTime(madeAt)}.`
    if (flags.check) return { text: whole, json: { madeAt, version } }
    printNote(whole)

    return await withDatabaseAsItIs({ ...place, signal: stopSignal() }, async (sql, address) => {
      const overwrite = Boolean(flags.overwrite)
      const options = { address, home: place.home, migrations, read, overwrite, exports: exportsRestore }
      const restored = await restoreBackup({ sql, now: () => new Date() }, options).catch(sayHowToStop)
      // The rows of cleared Projects are hidden already, and a server removes any that are left.
      await purgeDiscarded(sql).catch((error) => printNote(`Cleared rows are still stored: ${messageOf(error)}`))
      const exports = await describeRestoredExports(sql, config, restored.destinations)
      return { text: describeRestore(madeAt, restored, exports), json: { madeAt, version, ...restored } }
    })
  } finally {
    await close()
  }
}

function sayHowToStop(error: unknown): never {
  if (!hasCode(error, 'database_in_use')) throw error
  const inContainer =
    '\nWith a container "planhouse" on a volume of that name, and its DATABASE_URL if it has one:\n' +
    '  podman stop planhouse\n' +
    '  podman run --rm -i -v planhouse:/data IMAGE restore - --overwrite < FILE\n' +
    '  podman start planhouse\n' +
    'If systemd runs it, stop and start it with systemctl instead.'
  const fix = `Stop every one of them, on all machines, and restore again.${isInImage(process.env) ? inContainer : ''}`
  throw new Failure('database_in_use', `${messageOf(error)} ${fix}`)
}
