import { Command } from 'commander'
import { version } from '../package.json'
import { inert, type Output, printResult } from './terminal.ts'

const target = ['<file|link>', 'a file that you shared, or a link in quotes'] as const

/** Every command. Each imports its code only when it runs, so that start-up stays near Node's own. */
export function createProgram(buildFolder: string): Command {
  const program = new Command('planhouse')
    .description('A team server for the RunWield coding agent, and end-to-end-encrypted review of any Markdown file.')
    .version(version)
    .showHelpAfterError('Add --help to see the usage.')
    .configureOutput({ outputError: (text, write) => write(inert(text)) })

  program.commandsGroup('On a laptop:')
  withResult(program.command('share'), async (file, options) => (await import('./plans/share.ts')).share(file, options))
    .description('encrypt a Markdown file, upload it and print its links')
    .argument('<file>', 'the Markdown file, which is never changed')
    .option('--server <url>', "the server (default: planServerUrl in wld's settings, else the one on this machine)")
    .option('--expires <when>', 'delete it after 12h, 7d or 2w, or at a date or time such as 2030-01-31')
  withResult(program.command('pull'), async (plan, options) => (await import('./plans/pull.ts')).pull(plan, options))
    .description('print the review as Markdown that a coding agent can act on')
    .argument(...target)
    .option('--out <file>', 'also write the latest revision to this file')
    .option('--force', 'let --out replace a file that holds something else')
    .option('--wait', 'wait until the latest revision has a verdict')
    .option('--timeout <duration>', 'with --wait, give up after 90s, 30m or 2h')
    .addHelpText(
      'after',
      '\nExit codes with --wait:\n  0 approved   2 changes requested   3 the file differs from the latest revision\n' +
        '  4 closed, revoked or deleted   5 timed out   1 any other failure',
    )
  withResult(program.command('push'), async (file, options) => (await import('./plans/push.ts')).push(file, options))
    .description('upload a shared file as the next revision')
    .argument('<file>', 'a file that you shared, or pulled with a maintainer link')
    .option('--force', 'push even though someone else has pushed since')
  withResult(program.command('links'), async (plan, options) => (await import('./plans/links.ts')).links(plan, options))
    .description('list the links of a Plan, make one for a person, or revoke one')
    .argument(...target)
    .option('--add <label>', 'make a link with this label; the label is encrypted')
    .option('--maintainer', 'with --add, let the link push, close and delete')
    .option('--revoke <label|id>', 'end a link; what was read through it cannot be recalled')
  withResult(program.command('close'), async (plan) => (await import('./plans/lifecycle.ts')).close(plan))
    .description('end the review; the Plan stays readable')
    .argument(...target)
  withResult(program.command('reopen'), async (plan) => (await import('./plans/lifecycle.ts')).reopen(plan))
    .description('open a closed review again')
    .argument(...target)
  withResult(program.command('unshare'), async (plan, options) =>
    (await import('./plans/lifecycle.ts')).unshare(plan, options),
  )
    .description('delete a Plan and its comments from the server')
    .argument(...target)
    .option('-y, --yes', 'do not ask first')

  program.commandsGroup('On the server:')
  withSettings(program.command('serve'))
    .description('run the server and its database')
    .action(async (flags) => (await import('./serve/serve.ts')).serve(flags, buildFolder))
  const get = withSettings(program.command('config').description('show the settings').command('get'))
  withResult(get, async (key, flags) => (await import('./config/get.ts')).configGet(key, flags))
    .description('show each setting and where it came from, with secrets masked')
    .argument('[key]', 'one setting')
  return program
}

function withResult(command: Command, run: (argument: string, options: object) => Promise<Output>): Command {
  return command
    .option('--json', 'print the result as JSON')
    .action(async (argument, options) => printResult(await run(argument, options), options.json))
}

function withSettings(command: Command): Command {
  return command
    .option('--config <file>', 'the settings file (default: config.jsonc in PLANHOUSE_HOME)')
    .option('--host <address>', 'the address to listen on')
    .option('--port <number>', 'the port to listen on')
    .option('--public-url <url>', 'the URL that people open')
}
