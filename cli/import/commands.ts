import type { Command } from 'commander'
import { withResult, withSettings } from '../command-options.ts'

export function addImportCommands(program: Command, buildFolder: string): void {
  withResult(withSettings(program.command('import')), async (file, flags) =>
    (await import('./import.ts')).importCommand(file, flags, buildFolder),
  )
    .description("take over the Plans and links of RunWield's Plan Server")
    .argument('<file>', 'its SQLite database, which is only read')
    .option('--keep-expired', 'take the spaces whose expiry has passed, even with retention on')
}
