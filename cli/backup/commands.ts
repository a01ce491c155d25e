import type { Command } from 'commander'

export function addBackupCommands(program: Command, buildFolder: string): void {
  const add = (name: string, description: string, file: string, overwrite: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<file>', file)
      .option('--overwrite', overwrite)
      .option('--config <file>', 'the settings file (default: config.jsonc in PLANHOUSE_HOME)')
      .option('--json', 'print the result as JSON')

  add(
    'backup',
    'write all data to one private file, also while serving',
    'the file to make, or - for standard output',
    'replace the file if it exists',
  ).action(async (file, flags) => (await import('./backup.ts')).backup(file, flags, buildFolder))
  add(
    'restore',
    'check a backup, and put it in place of all data',
    'the backup, or - for standard input',
    'replace a database that holds data, after backing that up',
  )
    .option('--check', 'only check the file; no database is needed')
    .action(async (file, flags) => (await import('./restore.ts')).restore(file, flags, buildFolder))
}
