/** A step does a little work, and returns the time at which there will be more. That is now, if it did any. */
export type Step = () => Promise<number>

const retryMs = 2000
const longestSleepMs = 60_000

/** Repeats steps side by side, each at the time that it returns or when woken. A step that did work wakes the others. */
export class Loops {
  readonly #now: () => Date
  readonly #sleepers = new Set<() => void>()
  readonly #ended: Promise<unknown>
  /** Wakes are counted, so that a loop does not sleep through one that comes during its step. */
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
