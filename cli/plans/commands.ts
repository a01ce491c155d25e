import { type Command, Option } from 'commander'
import type { ClientContext } from '../../client/context.ts'
import { expiresHelp, withResult, yesOption } from '../command-options.ts'
import type { Output } from '../terminal.ts'

const target = ['<path|link>', 'a file or folder that you shared, or a link in quotes'] as const
const targets = ['<path|link...>', 'what you shared, or a link in quotes'] as const
const titleOption = [
  '--title <text>',
  'the title, which later revisions keep (default: from the text or its name)',
] as const

const loadContext = async (): Promise<ClientContext> => (await import('../client-context.ts')).clientContext()

/** Lets a command that acts on one Plan take all the paths that were shared as it. */
function withPlan(command: Command, run: (plan: string, options: never) => Promise<Output>): Command {
  return withResult(command.argument(...targets), async (paths, options) => {
    const { onePlan } = await import('../../client/plans/named-plan.ts')
    return run(await onePlan(await loadContext(), paths), options)
  })
}

/** The same for a command with further arguments, which `run` gets as `rest`. */
function withPlanFirst(
  command: Command,
  run: (paths: string[], rest: string[], options: never) => Promise<Output>,
): Command {
  return withResult(command.allowExcessArguments(), async () => {
    const { args, registeredArguments } = command
    const { countPaths } = await import('../../client/plans/named-plan.ts')
    const count = await countPaths(await loadContext(), args)
    const spare = args.length - count - (registeredArguments.length - 1)
    if (spare < 0 || (spare > 0 && !registeredArguments.at(-1)?.variadic)) {
      command.error(`error: too ${spare < 0 ? 'few' : 'many'} arguments for '${command.name()}'. Put a text in quotes.`)
    }
    return run(args.slice(0, count), args.slice(count), command.opts() as never)
  })
}

const ids = ['<id...>', 'ids that pull prints, or unique starts of them'] as const
const text = ['<text>', 'Markdown, or - for standard input'] as const

function withAuthor(command: Command): Command {
  return command
    .option('--name <name>', "the name beside the words (default: git's user.name)")
    .option('--agent', "mark the words as an agent's; Claude Code, Codex and Pi are recognised without it")
}

function withRule(command: Command): Command {
  return command
    .option('--link <link>', "the Plan's link, in quotes, where this laptop has none for the path")
    .option('--server <url>', 'ask this server, whatever the link says')
    .option('--approvals <number>', 'how many verified people must approve (default: 1)')
    .option('--require <person...>', 'these must be among them; give emails, names or ids')
    .option('--resolved', 'no thread may be open')
}

export function addPlanCommands(program: Command): void {
  withResult(program.command('share'), async (paths, options) => (await import('./share.ts')).share(paths, options))
    .description('encrypt Markdown and its images, upload them as one Plan and print its links')
    .argument('<path...>', 'a Markdown file, several, a folder, or - for standard input')
    .option(...titleOption)
    .option(
      '--server <url>',
      "the server (default: planServerUrl in wld's settings, else the connected one, else a local one)",
    )
    .option('--expires <when>', `${expiresHelp} (default: "never")`)
    .option('--new', 'make a separate Plan of a file that is already shared; the earlier one stays')
    .option(...yesOption)
  withResult(withRule(program.command('pull')), async (paths, options) =>
    (await import('./pull.ts')).pull(paths, options),
  )
    .description('print the review as Markdown that an agent can act on')
    .argument(...targets)
    .option('--out <path>', 'also write the latest revision to this file, or folder if it has several')
    .option('--overwrite', 'let --out replace text that the server does not have')
    .option('--wait', 'wait until the latest revision has a verdict')
    .addOption(
      new Option('--until <event>', 'with --wait, "comment" also ends at an unread comment').choices([
        'verdict',
        'comment',
      ]),
    )
    .option('--timeout <duration>', 'with --wait, give up after 90s, 30m or 2h')
    .addHelpText(
      'after',
      '\nWith --wait, the options of "check" make it wait for that rule.\n' +
        '\nExit codes with --wait:\n  0 approved   2 changes requested   3 the file differs from the latest revision\n' +
        '  4 closed, revoked or deleted   5 timed out   6 new comments   1 any other failure',
    )
  withResult(withRule(program.command('check')), async (paths, options) =>
    (await import('./check.ts')).check(paths, options),
  )
    .description('pass only if the files are the latest revision, and verified people approved it')
    .argument('<path...>', "the Plan's file, files or folder")
    .addHelpText('after', '\nExit codes:\n  0 passed   2 not passed   1 any other failure')
  withResult(withAuthor(program.command('push')), async (paths, options) =>
    (await import('./push.ts')).push(paths, options),
  )
    .description('upload your edits as the next revision')
    .argument('<path...>', 'what you shared, or pulled with a maintainer link')
    .option(...titleOption)
    .option('-m, --message <text>', 'a note that shows with the revision')
    .option('--to <path|link>', "the Plan to push to: the file's old name after a move, or a maintainer link")
    .option('--force', 'push even though someone else has pushed since')
    .option(...yesOption)
  withResult(program.command('list'), async (options) => (await import('./list.ts')).list(options))
    .description("list this laptop's Plans and Sessions, with verdicts and unread threads")
    .option('--links', 'also print the reviewer links, which hold keys')
  withPlanFirst(withAuthor(program.command('comment')), async (paths, [words = ''], options) =>
    (await import('./respond.ts')).comment(paths, words, options),
  )
    .description('start a thread')
    .argument(...target)
    .argument(...text)
    .option('--line <number>', 'the line to comment on (default: the whole Plan)')
    .option('--file <path>', "that line's file, in a Plan of several")
  withPlanFirst(withAuthor(program.command('reply')), async ([plan = ''], [id = '', words = ''], options) =>
    (await import('./respond.ts')).reply(plan, id, words, options),
  )
    .description('answer a thread')
    .argument(...target)
    .argument('<id>', 'an id that pull prints, or a unique start of it')
    .argument(...text)
    .option('--resolve', 'also resolve the thread')
  withPlanFirst(program.command('resolve'), async ([plan = ''], threads, options) =>
    (await import('./respond.ts')).resolve(plan, threads, options),
  )
    .description('mark threads as settled')
    .argument(...target)
    .argument(...ids)
    .option('--undo', 'open them again')
  withPlanFirst(program.command('apply'), async ([file = ''], threads) =>
    (await import('./apply.ts')).apply(file, threads),
  )
    .description('write suggestions into the file; the push that carries them resolves their threads')
    .argument('<path>', 'a file or folder that you shared')
    .argument(...ids)
  withPlanFirst(program.command('archive'), async ([plan = ''], [out = '']) =>
    (await import('./archive.ts')).archive(plan, out),
  )
    .description('write the whole review as one Markdown file, without keys')
    .argument(...target)
    .argument('<out>', 'the file to write, or - for standard output')
  withPlan(program.command('links'), async (plan, options) => (await import('./links.ts')).links(plan, options))
    .description('list, add or revoke the links of a Plan or Session')
    .option('--add <label>', 'make a link with this label; the label is encrypted')
    .option('--maintainer', 'with --add, let the link push, close and delete')
    .addOption(new Option('--read-only', 'with --add, let the link only read, as CI does').conflicts('maintainer'))
    .option('--revoke <label|id>', 'end a link; what was read through it cannot be recalled')
  withPlan(program.command('announce'), async (plan, options) =>
    (await import('../notices/announce.ts')).announce(plan, options),
  )
    .description("show or choose the team's channel that is told of new revisions and comments")
    .option('--channel <name>', 'announce them there; this takes a connected laptop')
    .addOption(new Option('--off', 'announce them no more').conflicts('channel'))
  withPlan(program.command('close'), async (plan) => (await import('./lifecycle.ts')).close(plan)).description(
    'end the review; the Plan stays readable',
  )
  withPlan(program.command('reopen'), async (plan) => (await import('./lifecycle.ts')).reopen(plan)).description(
    'open a closed review again',
  )
  withPlan(program.command('unshare'), async (plan, options) => (await import('./lifecycle.ts')).unshare(plan, options))
    .description('delete a Plan or Session and its comments from the server')
    .option('--forget', "only drop this laptop's keys, and leave the server alone")
    .option(...yesOption)
}
