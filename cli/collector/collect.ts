import { setTimeout as sleep } from 'node:timers/promises'
import { readConnection } from '../../client/connection.ts'
import { CollectorClient } from '../../collector/client.ts'
import { Collector, type Pass } from '../../collector/collector.ts'
import { isPassing, waitMsAfter } from '../../collector/retries.ts'
import { version } from '../../package.json'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { send } from '../client-context.ts'
import { printResult } from '../terminal.ts'
import { connectToOwnServer } from './connection.ts'
import { printRequest } from './dry-run.ts'
import { type From, type Laptop, openLaptop } from './laptop.ts'
import { scratchMemory } from './memory.ts'
import { Narrator } from './narrator.ts'
import { settleChoice } from './select.ts'
import { isExportedByWld } from './wld-settings.ts'

interface CollectOptions extends From {
  once?: boolean
  all?: boolean
  dryRun?: boolean
  json?: boolean
}

const pollMs = 500
const triesOfOneRun = 5

export async function collect(options: CollectOptions): Promise<void> {
  const laptop = await openLaptop(options)
  if (options.dryRun) return rehearse({ ...laptop, memory: scratchMemory(laptop.memory) }, options)
  const connection = laptop.connection ?? (await connectToOwnServer())
  await settleChoice(laptop, options)
  const run = new Run(laptop, new CollectorClient(send, connection), options)
  if (options.once) return printResult(run.narrator.summary(await run.once()), Boolean(options.json))

  run.narrator.note(`Sending to ${connection.server} as rows are written. Ctrl-C stops.`)
  await run.follow(async () => (await readConnection(laptop.home))?.token === laptop.connection?.token)
  // The laptop was connected anew. --all was consent for the earlier server only.
  return collect({ ...options, all: false })
}

async function rehearse(laptop: Laptop, options: CollectOptions): Promise<void> {
  await settleChoice(laptop, options)
  const run = new Run(laptop, new CollectorClient(printRequest, { server: laptop.connection?.server ?? '' }), options)
  process.exitCode = run.narrator.summary(await run.once()).exitCode
  run.narrator.note('This was a dry run: nothing was sent or remembered.')
}

/** Passes over the journals, and the waits between them. */
class Run {
  readonly narrator: Narrator
  readonly #collector: Collector
  #failuresInARow = 0
  #lastFailure = ''

  constructor({ root, memory }: Laptop, client: CollectorClient, options: From) {
    this.narrator = new Narrator(root, options)
    this.#collector = new Collector({
      root,
      memory,
      client,
      version,
      now: Date.now,
      isExportedByWld,
      onProgress: (project, progress) => {
        this.#failuresInARow = 0
        this.narrator.progress(project, progress)
      },
    })
  }

  async once(): Promise<Pass> {
    for (;;) {
      const pass = await this.#passOrWait(triesOfOneRun)
      if (pass) return pass
    }
  }

  async follow(isStillConnected: () => Promise<boolean>): Promise<void> {
    // Stopping is safe at any moment: a place is saved whole, and only after the server has the rows before it.
    const stop = (): never => process.exit(0)
    process.on('SIGINT', stop).on('SIGTERM', stop)
    let wasAway = false
    while (await isStillConnected()) {
      const pass = await this.#passOrWait(Number.POSITIVE_INFINITY)
      if (pass && wasAway) this.narrator.note('The server answers again.')
      wasAway = !pass
      if (!pass) continue
      this.narrator.afterPass(pass)
      await sleep(pollMs)
    }
    process.off('SIGINT', stop).off('SIGTERM', stop)
  }

  /** A whole pass is tried again, not one request, so that a project deselected during an outage is not sent after it. */
  async #passOrWait(maxTries: number): Promise<Pass | undefined> {
    try {
      const pass = await this.#collector.pass()
      this.#failuresInARow = 0
      return pass
    } catch (error) {
      if (hasCode(error, 'unauthorized')) {
        throw new Failure(
          'revoked',
          "The server no longer accepts this laptop. Ask its owner for a new invite, and run: planhouse connect '<invite>'",
        )
      }
      if (!isPassing(error) && !hasCode(error, 'internal_error')) throw error
      this.#failuresInARow += 1
      if (this.#failuresInARow >= maxTries) {
        throw new Failure('unreachable', `${messageOf(error)} Nothing is lost: the next run goes on from here.`)
      }
      const isNews = this.#failuresInARow === 1 || messageOf(error) !== this.#lastFailure
      this.#lastFailure = messageOf(error)
      if (isNews) this.narrator.note(`${this.#lastFailure} Trying again.`)
      await sleep(waitMsAfter(error, this.#failuresInARow, Math.random()))
      return undefined
    }
  }
}
