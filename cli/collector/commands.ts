import type { Command } from 'commander'
import { withResult, yesOption } from '../command-options.ts'

const source = [
  '--source <names>',
  'only these of wld, claude, codex and pi, with commas between them; or all',
] as const
const from = ['--from <dir>', "wld's folder of journals (default: ~/.wld/workflow-metrics)"] as const

export function addCollectorCommands(program: Command, buildFolder: string): void {
  withResult(program.command('connect'), async (link, options) => (await import('./connect.ts')).connect(link, options))
    .description('connect this laptop to a server')
    .argument('<url>', 'the server, where you then confirm a code; or a link from "planhouse invite", in quotes')
    .option('--name <name>', 'your name, if the invite names nobody (default: your user name)')
    .option('--device <name>', "this laptop's name (default: its host name)")
    .option('--allow-http', 'let the token cross a network unencrypted')

  const collect = program
    .command('collect')
    .description('send the usage of the projects you choose, as your coding agents record it')
    .option('--once', 'stop when everything so far is sent')
    .option('--all', "select every project that exists now, without asking; without --source, only wld's")
    .option(...source)
    .option(...from)
    .option('--dry-run', 'print the requests that would be sent, and send and remember nothing')
    .option('--json', 'with --once, print the result as JSON')
    .action(async (options, { args: [word] }) => {
      const known = collect.commands.map((it) => it.name()).join(', ')
      if (word !== undefined) collect.error(`error: unknown command '${word}'. Choose from: ${known}.`)
      if (options.json && !options.once && !options.dryRun) collect.error("error: option '--json' needs '--once'")
      await (await import('./collect.ts')).collect(options)
    })

  // Commander gives an option that both declare to `collect`, wherever it stands, so those are passed on.
  collect.hook('preSubcommand', (_, command) => {
    for (const [name, value] of Object.entries(collect.opts())) {
      const option = collect.options.find((it) => it.attributeName() === name)
      if (!command.options.some((it) => it.long === option?.long))
        command.error(`error: unknown option '${option?.long}'`)
      command.setOptionValue(name, value)
    }
  })
  withResult(collect.command('status'), async (options) => (await import('./status.ts')).status(options))
    .description("show each project's recording state, its last row and what is not yet sent")
    .option(...source)
    .option(...from)
  withResult(collect.command('select'), async (names, options) => (await import('./select.ts')).select(names, options))
    .description('choose which projects are sent')
    .argument('[project...]', 'projects to add, by name or path (default: ask)')
    .option('--all', "every project that exists now; without --source, only wld's")
    .option(
      '--under <dir>',
      'every present and future checkout in this folder, of wld and of each source that you name',
    )
    .option('--remove', 'stop sending them instead; the server keeps what it has')
    .option(...source)
    .option(...from)
  withResult(collect.command('forget'), async (name, options) => (await import('./forget.ts')).forget(name, options))
    .description('remove your usage of a project from the server, and stop sending it')
    .argument('<project>', 'its name, as "collect status" shows it')
    .option(...yesOption)
    .option(...source)
    .option(...from)
  withResult(collect.command('service'), async (options) =>
    (await import('./service.ts')).service(options, buildFolder),
  )
    .description('keep collecting in the background, as a systemd or launchd service of your login')
    .option('--all', 'first select every project that exists now, without asking')
    .option('--remove', 'stop the service and remove it')
    .option(...source)
    .option(...from)
  // This lets the action name a mistyped subcommand. It comes last, or the subcommands would inherit it.
  collect.allowExcessArguments()
}
