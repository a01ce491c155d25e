import type { Command } from 'commander'
import { expiresHelp, withResult, yesOption } from '../command-options.ts'

const target = ['<file|link>', 'a file that you shared, or a link in quotes'] as const

export function addPlanCommands(program: Command): void {
  withResult(program.command('share'), async (file, options) => (await import('./share.ts')).share(file, options))
    .description('encrypt a Markdown file, upload it and print its links')
    .argument('<file>', 'the Markdown file, which is never changed')
    .option(
      '--server <url>',
      "the server (default: planServerUrl in wld's settings, else the connected one, else a local one)",
    )
    .option('--expires <when>', `${expiresHelp} (default: "never")`)
    .option('--new', 'make a separate Plan of a file that is already shared; the earlier one stays')
  withResult(program.command('pull'), async (plan, options) => (await import('./pull.ts')).pull(plan, options))
    .description('print the review as Markdown that an agent can act on')
    .argument(...target)
    .option('--out <file>', 'also write the latest revision to this file')
    .option('--overwrite', 'let --out replace text that the server does not have')
    .option('--wait', 'wait until the latest revision has a verdict')
    .option('--timeout <duration>', 'with --wait, give up after 90s, 30m or 2h')
    .addHelpText(
      'after',
      '\nExit codes with --wait:\n  0 approved   2 changes requested   3 the file differs from the latest revision\n' +
        '  4 closed, revoked or deleted   5 timed out   1 any other failure',
    )
  withResult(program.command('push'), async (file, options) => (await import('./share.ts')).push(file, options))
    .description('upload a shared file as the next revision')
    .argument('<file>', 'a file that you shared, or pulled with a maintainer link')
    .option('--to <file|link>', "the Plan to push to: the file's old name after a move, or a maintainer link")
    .option('--force', 'push even though someone else has pushed since')
  withResult(program.command('links'), async (plan, options) => (await import('./links.ts')).links(plan, options))
    .description('list, add or revoke the links of a Plan or Session')
    .argument(...target)
    .option('--add <label>', 'make a link with this label; the label is encrypted')
    .option('--maintainer', 'with --add, let the link push, close and delete')
    .option('--revoke <label|id>', 'end a link; what was read through it cannot be recalled')
  withResult(program.command('close'), async (plan) => (await import('./lifecycle.ts')).close(plan))
    .description('end the review; the Plan stays readable')
    .argument(...target)
  withResult(program.command('reopen'), async (plan) => (await import('./lifecycle.ts')).reopen(plan))
    .description('open a closed review again')
    .argument(...target)
  withResult(program.command('unshare'), async (plan, options) =>
    (await import('./lifecycle.ts')).unshare(plan, options),
  )
    .description('delete a Plan or Session and its comments from the server')
    .argument(...target)
    .option('--forget', "only drop this laptop's keys, and leave the server alone")
    .option(...yesOption)
}
