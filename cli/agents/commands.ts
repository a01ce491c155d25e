import { Argument, type Command } from 'commander'
import { withResult, yesOption } from '../command-options.ts'

const serverOption = ['--server <url>', 'the server for new Plans (default: as for share)'] as const

export function addAgentCommands(program: Command, buildFolder: string): void {
  withResult(program.command('setup'), async (agent, options) =>
    (await import('./setup.ts')).setup(agent, options, buildFolder),
  )
    .description("register the MCP server, a skill and Claude Code's plan hook")
    .argument('<agent>', 'claude, codex or pi')
    .option(...serverOption)
    .option('--remove', 'undo it')
    .option(...yesOption)
  withResult(program.command('hook'), async (choice, options) =>
    choice ? (await import('./choose.ts')).choose(choice, options) : (await import('./hook.ts')).hook(options),
  )
    .description("put Claude Code's plan mode through review; Claude Code runs it with no argument")
    .addArgument(new Argument('[choice]', 'whether every plan of this project is reviewed').choices(['on', 'off']))
    .option(...serverOption)
  withResult(program.command('mcp'), async (options) => (await import('./mcp.ts')).mcp(options))
    .description('serve the review tools to an agent over standard input and output')
    .option(...serverOption)
}
