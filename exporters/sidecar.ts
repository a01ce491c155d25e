import { once } from 'node:events'
import { findDestination, listDestinations } from '../db/exporters/destinations.ts'
import { strandLostCalls } from '../db/exporters/parcels.ts'
import { answerTest, heartbeatMs, listenForWork, markGone, markSeen, takeTests } from '../db/exporters/sidecar.ts'
import { messageOf } from '../protocol/errors.ts'
import { Courier } from './delivery/courier.ts'
import type { Host } from './host.ts'
import { Loops } from './loops.ts'
import { testDestination } from './runner/runner.ts'

/** Runs a courier for each destination until the signal, and then lets the calls in flight finish. */
export async function runSidecar(host: Host, signal: AbortSignal, onReady: () => void): Promise<void> {
  const { sql, now } = host
  const warn = warnEachMinute(host)
  const couriers = new Map<string, { courier: Courier; loops: Loops }>()
  const finishing = new Set<Promise<unknown>>()
  const inBackground = (work: Promise<void>): void => {
    const done: Promise<unknown> = work.catch(warn).then(() => finishing.delete(done))
    finishing.add(done)
  }

  const keepCouriers = (ids: string[]): void => {
    for (const [id, { courier, loops }] of couriers) {
      if (ids.includes(id)) loops.wake()
      else if (couriers.delete(id)) inBackground(loops.stop().then(() => courier.close()))
    }
    for (const id of ids.filter((it) => !couriers.has(it))) {
      const courier = new Courier(host, id, signal)
      couriers.set(id, { courier, loops: new Loops(courier.steps, now, warn) })
    }
  }

  const test = async (id: string, destinationId: string): Promise<void> => {
    const destination = await findDestination(sql, destinationId)
    if (destination) await answerTest(sql, id, await testDestination(host, destination))
  }

  let beatAt = now().getTime()
  const lookAround = async (): Promise<number> => {
    if (now().getTime() >= beatAt + heartbeatMs) {
      beatAt = now().getTime()
      await strandLostCalls(sql, now())
    }
    const [destinations, tests] = await Promise.all([listDestinations(sql), takeTests(sql), markSeen(sql, now())])
    keepCouriers(signal.aborted ? [] : destinations.map(({ id }) => id))
    for (const { id, destinationId } of tests) inBackground(test(id, destinationId))
    return beatAt + heartbeatMs
  }

  let main: Loops | undefined
  const listening = await listenForWork(sql, () => main?.wake())
  await markSeen(sql, now())
  onReady()
  main = new Loops([lookAround], now, warn)
  if (!signal.aborted) await once(signal, 'abort')

  keepCouriers([])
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
