import type { Command } from 'commander'
import { type Output, printResult } from './terminal.ts'

/** `run` gets the command's arguments, then its options. */
export function withResult(command: Command, run: (...values: never[]) => Promise<Output | undefined>): Command {
  return command.option('--json', 'print the result as JSON').action(async (...values) => {
    const output = await run(...(values as never[]))
    if (output) printResult(output, command.opts().json)
  })
}

export function withSettings(command: Command): Command {
  return command
    .option(...configOption)
    .option('--host <address>', 'the address that the server listens on')
    .option('--port <number>', 'the port that the server listens on')
    .option('--public-url <url>', 'the URL that people open')
}

export const configOption = ['--config <file>', 'the settings file (default: config.jsonc in PLANHOUSE_HOME)'] as const

export const yesOption = ['-y, --yes', 'do not ask first'] as const

export const expiresHelp = 'delete it after 12h, 7d or 2w, at a date such as 2030-01-31, or "never"'
