import type { Command } from 'commander'
import { configOption, withResult } from '../command-options.ts'

export function addBackupCommands(program: Command, buildFolder: string): void {
  withResult(program.command('backup'), async (file, flags) =>
    (await import('./backup.ts')).backup(file, flags, buildFolder),
  )
    .description('write all data to one private file, also while serving')
    .argument('<file>', 'the file to make, or - for standard output')
    .option('--overwrite', 'replace the file if it exists')
    .option(...configOption)
  withResult(program.command('restore'), async (file, flags) =>
    (await import('./restore.ts')).restore(file, flags, buildFolder),
  )
    .description('check a backup, and put it in place of all data')
    .argument('<file>', 'the backup, or - for standard input')
    .option('--overwrite', 'replace a database that holds data, after backing that up')
    .option('--check', 'only check the file; no database is needed')
    .option(...configOption)
}
