import { type DestinationRow, findDestination, setTrouble } from '../../db/exporters/destinations.ts'
import { type DueTimes, dueTimes, strandLostCalls } from '../../db/exporters/parcels.ts'
import { queueSome } from '../../db/exporters/queue.ts'
import type { Host } from '../host.ts'
import type { Step } from '../loops.ts'
import { KeptRunner } from '../runner/kept-runner.ts'
import { callsAtOnce } from '../runner/runner.ts'
import { readSome, readStates } from './read-back.ts'
import { sendSome } from './send.ts'
import { afterProbe, allowance } from './trouble.ts'
import { leaseEnd, type Turn } from './turn.ts'

const never = Number.POSITIVE_INFINITY
const at = (date: Date | null): number => date?.getTime() ?? never

/** After a pause this long, the destination may have begun to fail unseen. */
const keepWindowMs = 1000

/**
 * The work of one destination, as three steps that run side by side: queueing, sending and reading back. All that it
 * knows for long is in the database, where the couriers of other sidecars see it too.
 */
export class Courier {
  readonly steps: Step[] = [() => this.#queue(), () => this.#send(), () => this.#read()]
  readonly #host: Host
  readonly #destinationId: string
  readonly #signal: AbortSignal
  // A process each, so that a read-back that is slow or goes wrong takes no delivery with it.
  readonly #sender: KeptRunner
  readonly #reader: KeptRunner
  #window = callsAtOnce
  #sentAt = 0

  constructor(host: Host, destinationId: string, signal: AbortSignal) {
    this.#host = host
    this.#destinationId = destinationId
    this.#signal = signal
    this.#sender = new KeptRunner(host)
    this.#reader = new KeptRunner(host)
  }

  async close(): Promise<void> {
    await Promise.all([this.#sender.close(), this.#reader.close()])
  }

  async #queue(): Promise<number> {
    const now = this.#host.now()
    return (await queueSome(this.#host.sql, this.#destinationId, now)) ? now.getTime() : never
  }

  async #send(): Promise<number> {
    const seen = await this.#look()
    if (!seen) return never
    const { destination, due, time } = seen
    const { trouble, targetId } = destination
    const probeAt = trouble?.isPaused ? never : (trouble?.probeAt ?? never)
    if (at(due.sending) <= time) await strandLostCalls(this.#host.sql, new Date(time), targetId)
    else if (probeAt <= time) await this.#probe(destination)
    else if (due.pending && !due.sending && allowance(trouble, 1)) await this.#sendBatch(destination, time)
    else {
      await this.#sender.closeIfIdle()
      return Math.min(at(due.sending), probeAt)
    }
    return time
  }

  /** Batches start small and grow while they succeed: the first into an outage may be stranded. */
  #sendBatch(destination: DestinationRow, time: number): Promise<void> {
    if (destination.trouble || time > this.#sentAt + keepWindowMs) this.#window = callsAtOnce
    return this.#takeTurn(this.#sender, destination, async (turn) => {
      const sent = await sendSome(turn, Math.min(this.#window, turn.runner.sendLimit))
      this.#window = Math.max(this.#window, 4 * sent)
      this.#sentAt = turn.now().getTime()
    })
  }

  async #read(): Promise<number> {
    const seen = await this.#look()
    if (!seen) return never
    const { destination, due, time } = seen
    const { trouble, nextReadAt } = destination
    const dueAt = trouble?.isPaused || trouble?.isDown ? never : Math.min(...readStates.map((state) => at(due[state])))
    const readAt = Math.max(dueAt, nextReadAt?.getTime() ?? 0)
    await (readAt <= time ? this.#takeTurn(this.#reader, destination, readSome) : this.#reader.closeIfIdle())
    return Math.max(readAt, time)
  }

  async #look(): Promise<{ destination: DestinationRow; due: DueTimes; time: number } | undefined> {
    const { sql, now } = this.#host
    const destination = await findDestination(sql, this.#destinationId)
    return destination && { destination, due: await dueTimes(sql, destination.targetId), time: now().getTime() }
  }

  async #takeTurn(kept: KeptRunner, destination: DestinationRow, work: (turn: Turn) => Promise<void>): Promise<void> {
    const runner = await kept.for(destination)
    if (typeof runner === 'string') return this.#noteProbe(destination, runner)
    if (this.#signal.aborted) return
    await work({ ...this.#host, destinationId: destination.id, runner, signal: this.#signal })
    if (runner.hasEndedUnused) await this.#noteProbe(destination, 'load_failed')
  }

  async #probe(seen: DestinationRow): Promise<void> {
    const { sql } = this.#host
    // Putting off the next probe takes this one from the other sidecars.
    const trouble = seen.trouble && { ...seen.trouble, probeAt: leaseEnd(this.#host).getTime() }
    if (!(await setTrouble(sql, seen, trouble))) return
    const runner = await this.#sender.for(seen)
    const result = typeof runner === 'string' ? { ok: false, code: runner } : await runner.probe()
    await this.#noteProbe({ ...seen, trouble }, result.ok ? null : result.code)
  }

  async #noteProbe(destination: DestinationRow, problem: string | null): Promise<void> {
    const { sql, log, now } = this.#host
    await setTrouble(sql, destination, afterProbe(destination.trouble, problem, now().getTime()))
    if (problem && problem !== destination.trouble?.code) {
      log.warn({ destination: destination.name, code: problem }, 'Cannot deliver; the backlog waits')
    }
  }
}
