import { Command } from 'commander'
import { version } from '../package.json'
import { addCollectorCommands } from './collector/commands.ts'
import { withResult, withSettings } from './command-options.ts'
import { addDemoCommand } from './demo/commands.ts'
import { addPlanCommands } from './plans/commands.ts'
import { addServerCommands } from './serve/commands.ts'
import { addSessionCommands } from './session/commands.ts'
import { inert } from './terminal.ts'

/** Every command. Each imports its code only when it runs, so that start-up stays near Node's own. */
export function createProgram(buildFolder: string): Command {
  const program = new Command('planhouse')
    .description('A team server for the RunWield coding agent, and end-to-end-encrypted review of any Markdown file.')
    .version(version)
    .showHelpAfterError('Add --help to see the usage.')
    .configureOutput({ outputError: (text, write) => write(inert(text)) })

  addDemoCommand(program.commandsGroup('To look around:'), buildFolder)
  addPlanCommands(program.commandsGroup('On a laptop:'))
  addSessionCommands(program, buildFolder)
  addCollectorCommands(program, buildFolder)
  addServerCommands(program.commandsGroup('On the server:'), buildFolder)
  withResult(withSettings(program.command('health')), async (flags) =>
    (await import('./health.ts')).health(flags),
  ).description('exit with 0 if the server on this machine and its database answer')
  return program.commandsGroup('Help:').helpCommand(true)
}
