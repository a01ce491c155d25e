import { type Command, Option } from 'commander'
import { storeCommands } from '../team/commands.ts'

const modules = { budgets: () => import('./budgets.ts'), channels: () => import('./channels.ts') }

export function addNoticeCommands(program: Command, buildFolder: string): void {
  const add = storeCommands(buildFolder)
  const scoped = (command: Command): Command =>
    command
      .option('--person <name|id>', "that person's budget (default: the team's)")
      .addOption(new Option('--project <name|id>', "that project's budget").conflicts('person'))

  const budgets = program.command('budgets').description('set monthly budgets, which alert but stop nothing')
  scoped(add(budgets, 'set <usd>', 'set a budget for each calendar month', async () => (await modules.budgets()).set))
  add(budgets, 'list', "show each budget against this month's Spend", async () => (await modules.budgets()).list)
  scoped(add(budgets, 'remove', 'remove a budget', async () => (await modules.budgets()).remove))

  const channels = program.command('channels').description('send alerts and a weekly digest to webhooks')
  add(channels, 'add <name>', 'add a webhook', async () => (await modules.channels()).add)
    .requiredOption('--url-from <variable>', 'the environment variable that holds its URL, which is a secret')
    .addOption(
      new Option('--format <format>', 'json is signed as Standard Webhooks are')
        .choices(['slack', 'json'])
        .default('slack'),
    )
    .option('--send-names', "let notices hold people's names")
    .option('--local-endpoint', 'allow plain HTTP to this machine')
  add(
    channels,
    'test [channel]',
    'send a test message to one channel, or to all',
    async () => (await modules.channels()).test,
  )
  add(channels, 'list', 'list channels, and what has failed', async () => (await modules.channels()).list)
  add(channels, 'remove <channel>', 'remove a channel', async () => (await modules.channels()).remove)
}
