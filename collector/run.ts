import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode, messageOf, Refusal } from '../protocol/errors.ts'
import { isTransient } from './client.ts'
import { Collector, type CollectorOptions, type Pass } from './collector.ts'

export interface RunOptions extends CollectorOptions {
  /** It hears when the server goes away, and when it is back. */
  onNews(text: string): void
}

export const howToReconnect = "Ask its owner for a new invite, and run: planhouse connect '<invite>'"

const pollMs = 500
const triesOfOneRun = 5

/** Makes passes over the journals, and waits between them. */
export class CollectorRun {
  readonly #collector: Collector
  readonly #onNews: RunOptions['onNews']
  #failuresInARow = 0
  #lastFailure = ''

  constructor({ onNews, onProgress, ...options }: RunOptions) {
    this.#onNews = onNews
    this.#collector = new Collector({
      ...options,
      onProgress: (project, progress) => {
        this.#failuresInARow = 0
        onProgress(project, progress)
      },
    })
  }

  async once(): Promise<Pass> {
    return (await this.#passOrWait(triesOfOneRun)) ?? this.once()
  }

  async follow(shouldGoOn: () => Promise<boolean>, onPass: (pass: Pass) => void): Promise<void> {
    let wasAway = false
    while (await shouldGoOn()) {
      const pass = await this.#passOrWait(Number.POSITIVE_INFINITY)
      if (pass && wasAway) this.#onNews('The server answers again.')
      wasAway = !pass
      if (!pass) continue
      onPass(pass)
      await sleep(pollMs)
    }
  }

  /** A whole pass is tried again, not one request, so that a project deselected during an outage is not sent after it. */
  async #passOrWait(maxTries: number): Promise<Pass | undefined> {
    try {
      const pass = await this.#collector.pass()
      this.#failuresInARow = 0
      return pass
    } catch (error) {
      if (hasCode(error, 'unauthorized')) {
        throw new Failure('revoked', `The server no longer accepts this laptop. ${howToReconnect}`)
      }
      if (!isTransient(error) && !hasCode(error, 'internal_error')) throw error
      this.#failuresInARow += 1
      if (this.#failuresInARow >= maxTries) {
        throw new Failure('unreachable', `${messageOf(error)} Nothing is lost: the next run goes on from here.`)
      }
      const isNews = this.#failuresInARow === 1 || messageOf(error) !== this.#lastFailure
      this.#lastFailure = messageOf(error)
      if (isNews) this.#onNews(`${this.#lastFailure} Trying again.`)
      await sleep(waitMsAfter(error, this.#failuresInARow, Math.random()))
      return undefined
    }
  }
}

const longestWaitMs = 30_000
const longestAskedWaitMs = 300_000

/** `chance`, from 0 to 1, keeps a team's laptops from returning to a restarted server in the same instant. */
export function waitMsAfter(error: unknown, failuresInARow: number, chance: number): number {
  const asked = error instanceof Refusal ? (error.retryAfterSeconds ?? 0) * 1000 : 0
  const backoff = Math.min(longestWaitMs, 250 * 2 ** failuresInARow) * (1 - chance / 2)
  return Math.max(Math.min(asked, longestAskedWaitMs), backoff)
}
