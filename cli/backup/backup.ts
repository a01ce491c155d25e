import { lstat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { nothingToBackUp } from '../../db/backup/dump.ts'
import { isFileError, writeBackupFile } from '../../db/backup/files.ts'
import { hasPrivateDatabase } from '../../db/embedded/folder.ts'
import { Migrations } from '../../db/levels.ts'
import { withDatabaseAsItIs } from '../../db/open.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { takeBackup } from '../../server/restore/backup.ts'
import { isInImage } from '../config/home.ts'
import type { ConfigFlags } from '../config/load.ts'
import { stopSignal } from '../serve/stop-signal.ts'
import { findStore, refuseConnectedLaptop } from '../team/store.ts'
import { type Output, printNote } from '../terminal.ts'

export interface BackupFlags extends ConfigFlags {
  overwrite?: boolean
  json?: boolean
}

export async function backup(file: string, flags: BackupFlags, buildFolder: string): Promise<Output | undefined> {
  const path = file === '-' ? undefined : resolve(file)
  await (path ? checkPath(path, flags) : checkOutput(flags))
  const { place } = await findStore(flags, buildFolder)
  await refuseConnectedLaptop(place)
  if (!place.url && !hasPrivateDatabase(place.home)) throw nothingToBackUp(place.home)
  const migrations = new Migrations(place.migrationsFolder)

  // Signals are handled only to remove a file's draft. A write to a stalled pipe would keep a handler from running.
  const signal = path ? stopSignal() : new AbortController().signal
  const name = path ?? 'standard output'
  const { madeAt, bytes, auditFailure } = await withDatabaseAsItIs({ ...place, signal }, (sql) =>
    takeBackup(sql, migrations, { name, write: (content) => write(content, path) }),
  )
  if (auditFailure) printNote(`The audit list could not note this backup: ${auditFailure}`)

  const text = `Backed up to ${name} (${formatBytes(bytes)}). It holds this server's keys: keep it private.`
  if (!path) return void printNote(text)
  if (isInImage(process.env)) {
    printNote(`${path} is inside the container. Copy it out with "podman cp", or next time use: backup - > FILE`)
  }
  return { text, json: { file: path, bytes, madeAt } }
}

async function checkPath(path: string, { overwrite }: BackupFlags): Promise<void> {
  const found = await lstat(path).catch(() => undefined)
  if (found && !found.isFile()) {
    throw new Failure('bad_option', `${path} is not a plain file. Name a new file, or - for standard output.`)
  }
  if (found && !overwrite) throw new Failure('file_exists', `${path} exists. Name another file, or add --overwrite.`)
}

function checkOutput({ json }: BackupFlags): void {
  if (json) throw new Failure('bad_option', 'The backup takes standard output, so --json cannot. Name a file.')
  if (process.stdout.isTTY) {
    throw new Failure('bad_option', 'A terminal would garble the backup. Redirect it, and give "podman exec" no -t.')
  }
}

async function write(content: AsyncIterable<Buffer>, path: string | undefined): Promise<void> {
  if (!path) {
    // This runs before the bin's own listener, which ends with success on a closed pipe. Half a backup must fail.
    process.stdout.prependListener('error', (error) => {
      printNote(`planhouse: The backup broke off, and is of no use: ${messageOf(error)}.`)
      process.exit(1)
    })
    return pipeline(content, process.stdout, { end: false })
  }
  await writeBackupFile(path, content).catch((error) => {
    if (!isFileError(error)) throw error
    const cause = messageOf(error).replace(/, \w+ '.*/, '')
    throw new Failure('backup_not_written', `Cannot write ${path}: ${cause}. Name a folder that exists and has room.`)
  })
}
