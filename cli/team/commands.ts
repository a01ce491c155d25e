import { type Command, Option } from 'commander'
import { configOption, withResult, yesOption } from '../command-options.ts'
import type { Output } from '../terminal.ts'
import type { ServerStore } from './store.ts'

/** An action receives the database, then the command's arguments, then its options. */
type Run = (store: ServerStore, ...values: never[]) => Promise<Output | undefined>

const modules = {
  links: () => import('./links.ts'),
  people: () => import('./people.ts'),
  devices: () => import('./devices.ts'),
  tokens: () => import('./tokens.ts'),
  projects: () => import('../usage/projects.ts'),
}

/** Returns a function that adds a command which works on the server's database. */
export function storeCommands(buildFolder: string) {
  return (parent: Command, usage: string, description: string, load: () => Promise<Run>): Command => {
    const command = parent
      .command(usage)
      .description(description)
      .option(...configOption)
    return withResult(command, async (...values) => {
      const [{ withStore }, run] = await Promise.all([import('./store.ts'), load()])
      return withStore(command.opts(), buildFolder, (store) => run(store, ...values))
    })
  }
}

export function addTeamCommands(program: Command, buildFolder: string): void {
  const add = storeCommands(buildFolder)
  const publicUrl = ['--public-url <url>', 'the URL that people open, if the server is not running'] as const

  add(program, 'login', 'make a one-time link that signs in to the console', async () => (await modules.links()).login)
    .option('--viewer', 'it may read the report, and change nothing')
    .option('--person <name>', "whose sign-in it is; it has that person's role (default: nobody's, as an owner)")
    .option(...publicUrl)
  add(program, 'invite', 'make a one-time link that connects a laptop', async () => (await modules.links()).invite)
    .argument('[name]', 'whose laptop it is (default: a new person, named after its user)')
    .option(...publicUrl)

  const people = program.command('people').description('add, list, change or remove people')
  add(people, 'add <name>', "add a person, or change a present one's email", async () => (await modules.people()).add)
    .option('--email <address>', 'they may sign in through the identity provider with this verified email')
    .option('--role <role>', 'member (the default), viewer or owner')
  add(
    people,
    'role <person> <role>',
    'make a person a member, a viewer or an owner',
    async () => (await modules.people()).role,
  )
  add(people, 'list', 'list people and their laptops', async () => (await modules.people()).list)
  add(people, 'rename <person> <name>', 'rename a person', async () => (await modules.people()).rename)
  add(
    people,
    'remove <person>',
    'end their laptops, links and sign-ins',
    async () => (await import('./remove-person.ts')).remove,
  )
    .option('--keep-history', 'their usage stays in the report')
    .addOption(new Option('--clear-history', 'their projects are cleared, for good').conflicts('keepHistory'))
    .option('--freeze-spaces', 'freeze the spaces that they shared or pushed to')
    .option('--revoke-links', 'revoke every maintainer link of those spaces, for good')

  const tokens = program.command('tokens').description('make, list or revoke read-only tokens for reports by HTTP')
  add(tokens, 'create <name>', 'make a token, and print it once', async () => (await modules.tokens()).create)
    .option('--person <person>', "it reads what they may, and ends when they are removed (default: the team's usage)")
    .option('--expires <when>', 'a duration such as 30d, or a date (default: 90d)')
    .option(...publicUrl)
  add(tokens, 'list', 'list tokens', async () => (await modules.tokens()).list)
  add(tokens, 'revoke <token>', 'end a token at once', async () => (await modules.tokens()).revoke)

  const devices = program.command('devices').description('list, revoke or confirm connected laptops')
  add(devices, 'list', 'list laptops', async () => (await modules.devices()).list)
  add(devices, 'revoke <device>', "end a laptop's token at once", async () => (await modules.devices()).revoke)
  add(
    devices,
    'confirm',
    'let in the laptops that wait after a restore',
    async () => (await modules.devices()).confirm,
  ).option(...yesOption)

  const projects = program.command('projects').description('list, rename or clear collected projects')
  add(projects, 'list', 'list projects', async () => (await modules.projects()).list)
  add(projects, 'rename <project> <name>', 'rename a project', async () => (await modules.projects()).rename)
  add(
    projects,
    'clear <project...>',
    'remove their rows, for good',
    async () => (await modules.projects()).clear,
  ).option(...yesOption)
}
