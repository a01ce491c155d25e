/** Does a little work, and returns when there will be more: now, if it did any. */
export type Step = () => Promise<number>

const retryMs = 2000
const longestSleepMs = 60_000

/** Repeats steps side by side, each at the time that it returns or at a wake. One that has worked wakes the others. */
export class Loops {
  readonly #now: () => Date
  readonly #sleepers = new Set<() => void>()
  readonly #ended: Promise<unknown>
  /** Counted, so that a wake that comes during a step is not slept through. */
  #wakes = 0
  #isStopped = false

  constructor(steps: Step[], now: () => Date, onError: (error: unknown) => void) {
    this.#now = now
    this.#ended = Promise.all(steps.map((step) => this.#repeat(step, onError)))
  }

  wake(): void {
    this.#wakes++
    for (const wake of this.#sleepers) wake()
  }

  /** Lets the steps that are under way finish. */
  async stop(): Promise<void> {
    this.#isStopped = true
    this.wake()
    await this.#ended
  }

  async #repeat(step: Step, onError: (error: unknown) => void): Promise<void> {
    while (!this.#isStopped) {
      const wakes = this.#wakes
      let ms = retryMs
      try {
        ms = (await step()) - this.#now().getTime()
      } catch (error) {
        onError(error)
      }
      if (ms <= 0) this.wake()
      if (this.#wakes === wakes) await this.#sleep(Math.min(ms, longestSleepMs))
    }
  }

  #sleep(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.#sleepers.delete(wake)
        resolve()
      }
      const timer = setTimeout(wake, ms)
      this.#sleepers.add(wake)
    })
  }
}
