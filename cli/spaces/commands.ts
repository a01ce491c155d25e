import { type Command, Option } from 'commander'
import { yesOption } from '../command-options.ts'
import { storeCommands } from '../team/commands.ts'

const load = () => import('./spaces.ts')

export function addSpaceCommands(program: Command, buildFolder: string): void {
  const add = storeCommands(buildFolder)
  const spaces = program.command('spaces').description('list or freeze Plan spaces, or revoke their links')
  const space = ['<space>', 'its id, or any link to it'] as const

  add(spaces, 'list', 'list spaces, a page at a time', async () => (await load()).list)
    .addOption(
      new Option('--order <order>', 'which come first; age goes by the last write').choices([
        'largest',
        'oldest',
        'newest',
      ]),
    )
    .option('--page <number>', 'which page, from 1')
    .option('--frozen', 'only frozen ones')
  add(spaces, 'show', 'show a space and its links', async () => (await load()).show).argument(...space)
  add(spaces, 'freeze', 'let no link change or delete a space', async () => (await load()).freeze).argument(...space)
  add(spaces, 'unfreeze', 'lift a freeze', async () => (await load()).unfreeze).argument(...space)
  add(spaces, 'revoke-links', "end a space's links, for good", async () => (await load()).revoke)
    .argument(...space)
    .option('--link <id...>', 'these links, as "spaces show" lists them')
    .addOption(new Option('--maintainers', 'every maintainer link').conflicts('link'))
    .addOption(new Option('--all', 'every link').conflicts(['link', 'maintainers']))
    .option(...yesOption)
}
