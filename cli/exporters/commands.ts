import { type Command, Option } from 'commander'
import { yesOption } from '../command-options.ts'
import { storeCommands } from '../team/commands.ts'

const packages = () => import('./packages.ts')
const destinations = () => import('./destinations.ts')
const delivery = () => import('./delivery.ts')

const repeated = (next: string, all: string[] = []): string[] => [...all, next]

export function addExportCommands(program: Command, buildFolder: string): void {
  const add = storeCommands(buildFolder)

  const exporters = program.command('exporters').description('install exporter packages, or run the sidecar')
  add(exporters, 'install', 'approve a package and keep a copy', async () => (await packages()).install)
    .argument('<source>', 'npm:NAME[@VERSION], git:URL[@REF] or a folder')
    .option('-y, --yes', 'approve without asking')
  add(exporters, 'list', 'list the approved packages', async () => (await packages()).list)
  add(exporters, 'remove <id>', 'remove a package and its approval', async () => (await packages()).remove).option(
    ...yesOption,
  )
  exporters
    .command('run')
    .description('run the sidecar alone')
    .option('--config <file>', 'the settings file (default: config.jsonc in PLANHOUSE_HOME)')
    .action(async (flags) => (await import('./run.ts')).run(flags, buildFolder))
  add(exporters, 'rekey', "replace the sidecar's key", async () => (await packages()).rekey).option(...yesOption)

  const group = program.command('destinations').description('choose what is exported where, and follow its delivery')
  withTerms(
    add(group, 'add <name>', 'start exporting to a destination', async () => (await destinations()).add)
      .requiredOption('--exporter <id>', 'the package that sends, from "planhouse exporters list"')
      .requiredOption('--endpoint <url>', 'where it sends')
      .requiredOption('--external-project <project>', 'the project at the destination'),
  )
  add(group, 'status [name]', 'show what has been delivered', async () => (await delivery()).status).alias('list')
  withTerms(
    add(
      group,
      'update <name>',
      'change its projects, credentials or address',
      async () => (await destinations()).update,
    )
      .option('--endpoint <url>', 'a new endpoint; it needs the credentials again')
      .option('--external-project <project>', 'a new project at the destination; likewise')
      .option('--same-place', 'the new address leads to the same place: keep all items and consent')
      .addOption(new Option('--carry-over', 'another name for --same-place').implies({ samePlace: true }))
      .addOption(
        new Option(
          '--another-place',
          'the new address leads elsewhere: drop unsent items, and start from now',
        ).conflicts(['samePlace', 'carryOver']),
      )
      .option('--withdraw <name|id>', 'stop exporting this project; may be repeated', repeated)
      .option('--ask-credentials', 'ask for the credentials at a prompt'),
  )
    .option('--no-send-names', 'stop sending names')
    .option(...yesOption)
  add(group, 'test <name>', 'test the connection and the credentials', async () => (await delivery()).test)
  add(group, 'resend <name>', 'send unconfirmed and missing items again', async () => (await delivery()).resend)
    .option('--without-read-back', 'send them all, without first looking for them at the destination')
    .option(...yesOption)
  add(
    group,
    'dismiss <name>',
    'stop warning of the items that have gone wrong so far',
    async () => (await delivery()).dismiss,
  )
  add(group, 'resume <name>', 'end a pause, and try at once', async () => (await delivery()).resume)
  add(group, 'revoke <name>', 'stop exporting to it', async () => (await destinations()).revoke).option(...yesOption)
}

function withTerms(command: Command): Command {
  return command
    .option('--project <name|id>', 'approve the projects of this name; may be repeated', repeated)
    .option('--person <name|id>', "approve this person's projects; may be repeated", repeated)
    .addOption(new Option('--all-projects', 'approve all that exist now').conflicts(['project', 'person']))
    .option('--include-history', 'also export what they recorded before now')
    .option('--switch-over', 'approve projects that wld exports by itself, without asking')
    .option('--local-endpoint', 'allow plain HTTP to this machine')
    .option('--credential <KEY=ENV_VAR>', 'take a credential from a variable; may be repeated', repeated)
    .option('--without-credentials', "the destination needs none of its exporter's credentials")
    .option('--send-names', 'send the names of projects and people along')
}
