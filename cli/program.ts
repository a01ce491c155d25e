import { Command } from 'commander'
import { version } from '../package.json'
import { addAgentCommands } from './agents/commands.ts'
import { addCollectorCommands } from './collector/commands.ts'
import { addDemoCommand } from './demo/commands.ts'
import { addExportCommands } from './exporters/commands.ts'
import { addNoticeCommands } from './notices/commands.ts'
import { addPlanCommands } from './plans/commands.ts'
import { addServerCommands } from './serve/commands.ts'
import { addSessionCommands } from './session/commands.ts'
import { addSpaceCommands } from './spaces/commands.ts'
import { addTeamCommands } from './team/commands.ts'
import { inert } from './terminal.ts'
import { addUsageCommands } from './usage/commands.ts'

const introduction = `Review Plans with your team and its coding agents, and see what the agents spend.

On a laptop, start with these:
  connect URL       join your team's server
  collect service   keep sending the usage of the projects that you choose
  share PLAN.md     get a link for reviewers
  pull PLAN.md      read their comments and verdict
  setup claude      let your agent do both (or codex, pi)`

/** Declares every command. Each imports its code only when it runs, so that start-up stays near Node's own. */
export function createProgram(buildFolder: string): Command {
  const program = new Command('planhouse')
    .description(introduction)
    .version(version)
    .showHelpAfterError('Add --help to see the usage.')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text, write) => write(inert(text.replace(/^error:/, 'planhouse:'))) })

  addDemoCommand(program.commandsGroup('To look around:'), buildFolder)
  addPlanCommands(program.commandsGroup('Plans and Sessions, on a laptop:'))
  addSessionCommands(program, buildFolder)
  addAgentCommands(program.commandsGroup('Claude Code, Codex and Pi, on a laptop:'), buildFolder)
  addCollectorCommands(program.commandsGroup('Usage, on a laptop:'), buildFolder)
  addServerCommands(program.commandsGroup('Running the server:'), buildFolder)
  addUsageCommands(program.commandsGroup('Usage and Spend:'), buildFolder)
  addTeamCommands(program.commandsGroup('The team, on the server:'), buildFolder)
  addSpaceCommands(program, buildFolder)
  addNoticeCommands(program, buildFolder)
  addExportCommands(program.commandsGroup('Export, on the server:'), buildFolder)
  return program.commandsGroup('Help:').helpCommand(true)
}
