import type { Command } from 'commander'
import { addBackupCommands } from '../backup/commands.ts'
import { withResult, withSettings } from '../command-options.ts'
import { addDoctorCommands } from '../doctor/commands.ts'
import { addImportCommands } from '../import/commands.ts'

export function addServerCommands(program: Command, buildFolder: string): void {
  withSettings(program.command('serve'))
    .description('run the server, its database and the exporter sidecar')
    .option('--no-exporters', 'leave exports to a sidecar that runs elsewhere')
    .action(async (flags) => (await import('./serve.ts')).serve(flags, buildFolder))
  addDoctorCommands(program, buildFolder)
  withResult(withSettings(program.command('health')), async (flags) =>
    (await import('../health.ts')).health(flags),
  ).description('exit with 0 if the local server and its database answer')
  const get = withSettings(
    program.command('config').description('show the settings').command('get', { isDefault: true }),
  )
  withResult(get, async (key, flags) => (await import('../config/get.ts')).configGet(key, flags))
    .description('show each setting and where it came from, with secrets masked')
    .argument('[key]', 'one setting')
  addBackupCommands(program, buildFolder)
  addImportCommands(program, buildFolder)
}
