import { type DestinationRow, findDestination, replaceBackoff } from '../../db/exporters/destinations.ts'
import { dueTimes } from '../../db/exporters/outbox.ts'
import type { CheckResult } from '../../protocol/exporters/contract.ts'
import type { Host } from '../host.ts'
import type { Step } from '../loops.ts'
import { queueSome } from '../outbox/queue.ts'
import { KeptRunner } from '../runner/kept-runner.ts'
import { callsAtOnce } from '../runner/runner.ts'
import { afterProbe, allowance } from './backoff.ts'
import { type Job, leaseEnd } from './job.ts'
import { readSome, readStates } from './read-back.ts'
import { abandonLostCalls, sendSome } from './send.ts'

const never = Number.POSITIVE_INFINITY

/** After a pause this long the batches start small again, because the destination may have begun to fail unseen. */
const keepWindowMs = 1000

/**
 * Does the work of one destination, as three steps that run side by side: queueing, sending and reading back. Its
 * lasting state is all in the database, where the workers of other sidecars see it too.
 */
export class DeliveryWorker {
  readonly steps: Step[] = [() => this.#queue(), () => this.#send(), () => this.#read()]
  readonly #host: Host
  readonly #destinationId: string
  readonly #signal: AbortSignal
  // Each has its own process, so that a read-back which hangs or crashes cannot harm a send.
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
    const { sql, now } = this.#host
    const destination = await findDestination(sql, this.#destinationId)
    if (!destination) return never
    const { id, backoff, targetId } = destination
    const [pendingAt = never, lostAt = never] = await dueTimes(sql, targetId, ['pending', 'sending'])
    const probeAt = backoff?.isPaused ? never : (backoff?.probeAt ?? never)
    const time = now().getTime()
    if (lostAt <= time) await abandonLostCalls(sql, targetId, new Date(time), id)
    else if (probeAt <= time) await this.#probe(destination)
    else if (pendingAt < never && lostAt === never && allowance(backoff, 1)) await this.#sendBatch(destination, time)
    else {
      await this.#sender.closeIfIdle()
      return Math.min(lostAt, probeAt)
    }
    return time
  }

  /** Batches start small and grow while they succeed, because the first batch into an outage may end unconfirmed. */
  #sendBatch(destination: DestinationRow, time: number): Promise<void> {
    if (destination.backoff || time > this.#sentAt + keepWindowMs) this.#window = callsAtOnce
    return this.#run(this.#sender, destination, async (job) => {
      const sent = await sendSome(job, Math.min(this.#window, job.runner.sendLimit))
      this.#window = Math.max(this.#window, 4 * sent)
      this.#sentAt = job.now().getTime()
    })
  }

  async #read(): Promise<number> {
    const { sql, now } = this.#host
    const destination = await findDestination(sql, this.#destinationId)
    if (!destination) return never
    const { backoff, nextReadAt, targetId } = destination
    const dueAt =
      backoff?.isPaused || backoff?.isDown ? never : Math.min(...(await dueTimes(sql, targetId, readStates)))
    const readAt = Math.max(dueAt, nextReadAt?.getTime() ?? 0)
    const time = now().getTime()
    await (readAt <= time ? this.#run(this.#reader, destination, readSome) : this.#reader.closeIfIdle())
    return Math.max(readAt, time)
  }

  async #run(kept: KeptRunner, destination: DestinationRow, work: (job: Job) => Promise<void>): Promise<void> {
    const runner = await kept.for(destination)
    if (typeof runner === 'string') return recordProbe(this.#host, destination, runner)
    if (this.#signal.aborted) return
    await work({ ...this.#host, destinationId: destination.id, runner, signal: this.#signal })
    if (runner.hasEndedUnused) await recordProbe(this.#host, destination, 'load_failed')
  }

  async #probe(seen: DestinationRow): Promise<void> {
    // Putting off the next probe claims this one, so that other sidecars leave it alone.
    const backoff = seen.backoff && { ...seen.backoff, probeAt: leaseEnd(this.#host).getTime() }
    if (!(await replaceBackoff(this.#host.sql, seen, backoff))) return
    const runner = await this.#sender.for(seen)
    const result: CheckResult = typeof runner === 'string' ? { ok: false, code: runner } : await runner.probe()
    const failure = result.ok ? undefined : result
    await recordProbe(this.#host, { ...seen, backoff }, failure?.code ?? null, failure?.retryAfterMs)
  }
}

/** `problem` is the code of the probe's failure, or null if it passed. */
export async function recordProbe(
  { sql, log, now }: Host,
  seen: DestinationRow,
  problem: string | null,
  retryAfterMs?: number,
): Promise<void> {
  await replaceBackoff(sql, seen, afterProbe(seen.backoff, problem, now().getTime(), retryAfterMs))
  if (problem && problem !== seen.backoff?.code) {
    log.warn({ destination: seen.name, code: problem }, 'Cannot deliver; the backlog waits')
  }
}
