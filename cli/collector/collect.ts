import { setFlagsFromString } from 'node:v8'
import { readConnection } from '../../client/connection.ts'
import { CollectorClient } from '../../collector/client.ts'
import { CollectorRun } from '../../collector/run.ts'
import { version } from '../../package.json'
import { send } from '../client-context.ts'
import { printResult } from '../terminal.ts'
import { printRequest } from './dry-run.ts'
import { type From, openLaptop, requireConnection } from './laptop.ts'
import { ProgressPrinter } from './progress.ts'
import { chooseIfNeeded } from './select.ts'

interface CollectOptions extends From {
  once?: boolean
  all?: boolean
  dryRun?: boolean
  json?: boolean
}

export async function collect(options: CollectOptions): Promise<void> {
  // Rows live until the server has them, and so die old. By itself V8 would let them pile up to four times the live heap.
  setFlagsFromString('--heap-growing-percent=100')
  const laptop = await openLaptop(options)
  const { home, sources } = laptop
  const connection = options.dryRun ? { server: laptop.connection?.server ?? '' } : await requireConnection(laptop)
  await chooseIfNeeded(laptop, options)
  if (options.all) for (const source of laptop.named) await source.selectAll()
  const printer = new ProgressPrinter(sources, options)
  const run = new CollectorRun({
    sources,
    version,
    client: new CollectorClient(options.dryRun ? printRequest : send, connection),
    now: Date.now,
    isFollowing: !options.once && !options.dryRun,
    onProgress: (project, progress) => printer.progress(project, progress),
    onNews: (text) => printer.note(text),
  })
  if (options.dryRun) {
    process.exitCode = printer.summary(await run.once()).exitCode
    return printer.note('This was a dry run: nothing was sent or remembered.')
  }
  if (options.once) return printResult(printer.summary(await run.once()), Boolean(options.json))

  printer.note(`Sending to ${connection.server} as rows are written. Ctrl-C stops.`)
  // Stopping is safe at any moment: a cursor is saved whole, and only after the server has the rows before it.
  const stop = (): never => process.exit(0)
  process.on('SIGINT', stop).on('SIGTERM', stop)
  const hasSameConnection = async (): Promise<boolean> =>
    (await readConnection(home))?.token === laptop.connection?.token
  await run.follow(hasSameConnection, (pass) => printer.afterPass(pass))
  process.off('SIGINT', stop).off('SIGTERM', stop)
  // The laptop was connected anew, and --all was consent for the earlier server only.
  return collect({ ...options, all: false })
}
