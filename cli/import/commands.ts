import type { Command } from 'commander'
import { withResult, withSettings } from '../command-options.ts'

export function addImportCommands(program: Command, buildFolder: string): void {
  withResult(withSettings(program.command('import')), async (file, flags) =>
    (await import('./import.ts')).importCommand(file, flags, buildFolder),
  )
    .description("take over the Plans of RunWield's Plan Server, so that their links keep working")
    .argument('<file>', 'its SQLite database, which is only read')
    .option('--keep-expired', 'also take the spaces whose expiry has passed')
}
