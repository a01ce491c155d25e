import type { Command } from 'commander'
import { withResult, withSettings } from '../command-options.ts'
import { addTeamCommands } from '../team/commands.ts'

export function addServerCommands(program: Command, buildFolder: string): void {
  withSettings(program.command('serve'))
    .description('run the server and its database')
    .action(async (flags) => (await import('./serve.ts')).serve(flags, buildFolder))
  addTeamCommands(program, buildFolder)
  const get = withSettings(program.command('config').description('show the settings').command('get'))
  withResult(get, async (key, flags) => (await import('../config/get.ts')).configGet(key, flags))
    .description('show each setting and where it came from, with secrets masked')
    .argument('[key]', 'one setting')
}
