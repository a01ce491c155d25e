import { findDestination, listDestinations } from '../db/exporters/destinations.ts'
import { strandLostCalls } from '../db/exporters/parcels.ts'
import { answerTest, heartbeatMs, listenForWork, markGone, markSeen, takeTests } from '../db/exporters/sidecar.ts'
import { messageOf } from '../protocol/errors.ts'
import { Courier } from './delivery/courier.ts'
import type { Host } from './host.ts'
import { testDestination } from './runner/runner.ts'

const retryMs = 2000

/** Runs a courier for each destination until the signal, and then lets the calls in flight finish. */
export async function runSidecar(host: Host, signal: AbortSignal, onReady: () => void): Promise<void> {
  const { sql, log, now } = host
  const changes = new Changes(signal)
  const running = new Map<string, Promise<void>>()
  let warnedAt = 0
  // While the database is away, every loop fails every few seconds.
  const warn = (error: unknown): void => {
    if (now().getTime() < warnedAt + 60_000) return
    warnedAt = now().getTime()
    log.warn({ cause: messageOf(error) }, 'Export work failed; trying again')
  }
  const begin = (id: string, work: () => Promise<void>): void => {
    if (running.has(id)) return
    const done = work().catch(warn)
    running.set(id, done)
    void done.then(() => running.delete(id))
  }

  /** Repeats `step` at the time that it returns, or at the next change, until it returns none. */
  const repeat = async (step: () => Promise<number | undefined>): Promise<void> => {
    while (!signal.aborted) {
      const seen = changes.count
      const next = await step().catch((error) => {
        warn(error)
        return now().getTime() + retryMs
      })
      if (next === undefined) return
      await changes.after(seen, Math.min(next - now().getTime(), heartbeatMs))
    }
  }

  const deliver = async (destinationId: string): Promise<void> => {
    const courier = new Courier(host, destinationId, signal)
    await repeat(() => courier.step())
    await courier.close()
  }

  const test = async (id: string, destinationId: string): Promise<void> => {
    const destination = await findDestination(sql, destinationId)
    if (destination) await answerTest(sql, id, await testDestination(host, destination))
  }

  const listening = await listenForWork(sql, () => changes.note())
  let beatAt = now().getTime()
  await markSeen(sql, now())
  onReady()
  await repeat(async () => {
    if (now().getTime() >= beatAt + heartbeatMs) {
      beatAt = now().getTime()
      await strandLostCalls(sql, now())
    }
    const [destinations, tests] = await Promise.all([listDestinations(sql), takeTests(sql), markSeen(sql, now())])
    for (const { id } of destinations) begin(id, () => deliver(id))
    for (const { id, destinationId } of tests) begin(id, () => test(id, destinationId))
    return beatAt + heartbeatMs
  })

  await Promise.all(running.values())
  // Another sidecar may be waiting for a call of ours to end.
  await Promise.allSettled([listening.unlisten(), markGone(sql)])
}

/** Counts notifications, so that one that comes during a step is not slept through. */
class Changes {
  count = 0
  readonly #waiting = new Set<() => void>()

  constructor(signal: AbortSignal) {
    signal.addEventListener('abort', () => this.note())
  }

  note(): void {
    this.count++
    for (const wake of this.#waiting) wake()
  }

  /** Resolves once there has been a change since `seen`, or after `ms`. */
  async after(seen: number, ms: number): Promise<void> {
    if (this.count > seen || ms <= 0) return
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.#waiting.delete(wake)
        resolve()
      }
      const timer = setTimeout(wake, ms)
      this.#waiting.add(wake)
    })
  }
}
