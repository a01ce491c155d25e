import type { DestinationRow } from '../../db/exporters/destinations.ts'
import type { Host } from '../host.ts'
import { Runner } from './runner.ts'

const keepMs = 60_000

/** Keeps a runner between calls, for as long as it serves its destination and has work. */
export class KeptRunner {
  readonly #host: Host
  #runner: Runner | undefined
  #usedAt = 0

  constructor(host: Host) {
    this.#host = host
  }

  /** Returns the code of the problem if no runner can start. */
  async for(destination: DestinationRow): Promise<Runner | string> {
    this.#usedAt = this.#host.now().getTime()
    if (this.#runner?.serves(destination)) return this.#runner
    await this.close()
    const started = await Runner.start(this.#host, destination)
    if (started instanceof Runner) this.#runner = started
    return started
  }

  async closeIfIdle(): Promise<void> {
    if (this.#host.now().getTime() >= this.#usedAt + keepMs) await this.close()
  }

  async close(): Promise<void> {
    await this.#runner?.stop()
    this.#runner = undefined
  }
}
