import { type Command, Option } from 'commander'
import { withResult } from '../command-options.ts'
import { storeCommands } from '../team/commands.ts'

export function addUsageCommands(program: Command, buildFolder: string): void {
  const filtered = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option('--start <date>', 'the first day, as 2030-01-31 (default: 30 days before the end)')
      .option('--end <date>', 'the day after the last (default: tomorrow)')
      .addOption(new Option('--month <month>', 'a calendar month: 2030-01, this or last').conflicts(['start', 'end']))
      .option('--tz <zone>', "an IANA time zone (default: the setting timeZone, or this machine's)")
      .option('--project <name|id>', 'only this project; may be repeated', (next, all: string[] = []) => [...all, next])
      .option('--person <name|id>', "only this person's projects")
      .option('--source <name>', 'only wld, claude, codex or pi')
      .option('--model <name>', 'only this model, with or without its provider')
      .option('--config <file>', 'the settings file (default: config.jsonc in PLANHOUSE_HOME)')

  const report = filtered('report', "show the team's usage or, on a connected laptop, your own")
    .addOption(new Option('--by <what>', 'show only that table').choices(['person', 'project', 'model', 'source']))
    .addOption(new Option('--csv', 'print a line for each day, project and model').conflicts('json'))
  withResult(report, async (flags) => (await import('./report.ts')).report(buildFolder, flags))

  const runs = filtered('runs [id]', "list the dearest runs, or show one's models, tools and subagents")
    .option('--top <number>', 'only this many (default: 20, and all with --json or --csv)')
    .option('--plan <id>', 'only the work on this Plan')
    .option('--by-plan', 'list what each Plan cost')
    .addOption(new Option('--csv', 'print a line for each run or Plan').conflicts('json'))
  withResult(runs, async (id, flags) => (await import('./runs.ts')).runs(buildFolder, id, flags))

  const add = storeCommands(buildFolder)
  const load = () => import('./prices.ts')
  const from = ['--from <date>', 'the first UTC day of that price (default: all of history)'] as const
  const prices = program.command('prices').description('list or set the prices of models, in USD for a million tokens')
  add(prices, 'list', 'list the prices of the models that were used', async () => (await load()).list)
  add(prices, 'set <model>', "set a model's price, and reprice its history", async () => (await load()).set)
    .requiredOption('--input <usd>', 'for a million input tokens')
    .requiredOption('--output <usd>', 'for a million output tokens')
    .option('--cache-read <usd>', 'for a million tokens read from the cache (default: as input)')
    .option('--cache-write <usd>', 'for a million tokens written to it (default: as input)')
    .option(...from)
  add(prices, 'unset <model>', 'go back to the list price', async () => (await load()).unset).option(...from)

  const marks = () => import('./subscriptions.ts')
  const person = ['--person <name|id>', 'only for this person (default: the team)'] as const
  const paid = program.command('subscriptions').description('keep what a flat fee pays for out of Spend')
  add(paid, 'list', 'list subscriptions', async () => (await marks()).list)
  add(paid, 'set <source>', 'mark a source as paid by subscription', async () => (await marks()).set).option(...person)
  add(paid, 'unset <source>', 'count it in Spend again', async () => (await marks()).unset).option(...person)
}
