import { once } from 'node:events'
import { findDestination, listDestinations } from '../db/exporters/destinations.ts'
import { revokedTargetsWithLostCalls } from '../db/exporters/outbox.ts'
import { answerTest, heartbeatMs, listenForWork, markGone, markSeen, takeTests } from '../db/exporters/sidecar.ts'
import { messageOf } from '../protocol/errors.ts'
import { abandonLostCalls } from './delivery/send.ts'
import { DeliveryWorker, recordProbe } from './delivery/worker.ts'
import type { Host } from './host.ts'
import { Loops } from './loops.ts'
import { prunePayloads } from './outbox/payloads.ts'
import { testDestination } from './runner/runner.ts'

const pruneEveryMs = 60_000

/** Runs a worker for each destination until the signal, and then lets the calls in flight finish. */
export async function runSidecar(host: Host, signal: AbortSignal, onReady: () => void): Promise<void> {
  const { sql, now } = host
  const warn = warnEachMinute(host)
  const workers = new Map<string, { worker: DeliveryWorker; loops: Loops }>()
  const finishing = new Set<Promise<unknown>>()
  const inBackground = (work: Promise<void>): void => {
    const done: Promise<unknown> = work.catch(warn).then(() => finishing.delete(done))
    finishing.add(done)
  }

  const keepWorkers = (ids: string[]): void => {
    for (const [id, { worker, loops }] of workers) {
      if (ids.includes(id)) loops.wake()
      else if (workers.delete(id)) inBackground(loops.stop().then(() => worker.close()))
    }
    for (const id of ids.filter((it) => !workers.has(it))) {
      const worker = new DeliveryWorker(host, id, signal)
      workers.set(id, { worker, loops: new Loops(worker.steps, now, warn) })
    }
  }

  const test = async (id: string, destinationId: string): Promise<void> => {
    const destination = await findDestination(sql, destinationId)
    if (!destination) return
    const result = await testDestination(host, destination)
    // A destination that has just failed its test must not go on being shown as delivering.
    if (!result.ok && !destination.backoff) await recordProbe(host, destination, result.code)
    workers.get(destinationId)?.loops.wake()
    await answerTest(sql, id, result)
  }

  let beatAt = now().getTime()
  let pruneAt = 0
  const lookAround = async (): Promise<number> => {
    if (now().getTime() >= pruneAt) {
      pruneAt = now().getTime() + pruneEveryMs
      inBackground(prunePayloads(sql))
    }
    if (now().getTime() >= beatAt + heartbeatMs) {
      beatAt = now().getTime()
      for (const targetId of await revokedTargetsWithLostCalls(sql, now())) await abandonLostCalls(sql, targetId, now())
    }
    const [destinations, tests] = await Promise.all([listDestinations(sql), takeTests(sql), markSeen(sql, now())])
    keepWorkers(signal.aborted ? [] : destinations.map(({ id }) => id))
    for (const { id, destinationId } of tests) inBackground(test(id, destinationId))
    return beatAt + heartbeatMs
  }

  let main: Loops | undefined
  const listening = await listenForWork(sql, () => main?.wake())
  await markSeen(sql, now())
  onReady()
  main = new Loops([lookAround], now, warn)
  if (!signal.aborted) await once(signal, 'abort')

  keepWorkers([])
  await main.stop()
  await Promise.all(finishing)
  // Another sidecar may be waiting for a call of ours to end.
  await Promise.allSettled([listening.unlisten(), markGone(sql)])
}

/** While the database is away, every loop fails every few seconds. */
function warnEachMinute({ log, now }: Host): (error: unknown) => void {
  let warnedAt = 0
  return (error) => {
    if (now().getTime() < warnedAt + 60_000) return
    warnedAt = now().getTime()
    log.warn({ cause: messageOf(error) }, 'Export work failed; trying again')
  }
}
