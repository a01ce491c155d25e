import { type DestinationRow, findDestination, setTrouble } from '../../db/exporters/destinations.ts'
import { type DueTimes, dueTimes, strandLostCalls } from '../../db/exporters/parcels.ts'
import { queueSome } from '../../db/exporters/queue.ts'
import type { Host } from '../host.ts'
import { callsAtOnce, Runner } from '../runner/runner.ts'
import { readSome, readStates } from './read-back.ts'
import { sendSome } from './send.ts'
import { afterProbe, allowance } from './trouble.ts'
import { leaseEnd, type Turn } from './turn.ts'

const never = Number.POSITIVE_INFINITY
const keepProcessMs = 60_000

/** When each kind of work is due. */
type Agenda = Record<'strand' | 'probe' | 'send' | 'read', number>

function agendaOf({ trouble, nextReadAt }: DestinationRow, due: DueTimes): Agenda {
  const at = (date: Date | null): number => date?.getTime() ?? never
  const strand = at(due.sending)
  if (trouble?.isPaused) return { strand, probe: never, send: never, read: never }
  const read = Math.max(Math.min(...readStates.map((state) => at(due[state]))), nextReadAt?.getTime() ?? 0)
  return {
    strand,
    probe: trouble?.probeAt ?? never,
    send: due.pending && !due.sending && allowance(trouble, 1) ? 0 : never,
    read: trouble?.isDown ? never : read,
  }
}

/**
 * Does the work of one destination, one call at a time, so that a read-back that goes wrong takes no delivery with it.
 * All that it knows for long is in the database, where the couriers of other sidecars see it too.
 */
export class Courier {
  readonly #host: Host
  readonly #destinationId: string
  readonly #signal: AbortSignal
  #runner: Runner | undefined
  #usedAt = 0
  #lastSent = 0

  constructor(host: Host, destinationId: string, signal: AbortSignal) {
    this.#host = host
    this.#destinationId = destinationId
    this.#signal = signal
  }

  /** Does a little of all that is due. Returns when to call it again, or undefined once the destination is gone. */
  async step(): Promise<number | undefined> {
    const { sql, now } = this.#host
    const [hasQueued, destination] = await Promise.all([
      queueSome(sql, this.#destinationId, now()),
      findDestination(sql, this.#destinationId),
    ])
    if (!destination) return undefined
    const agenda = agendaOf(destination, await dueTimes(sql, destination.targetId))
    const time = now().getTime()
    const next = Math.min(...Object.values(agenda))
    if (agenda.send > time) this.#lastSent = 0
    if (next > time) {
      if (time >= this.#usedAt + keepProcessMs) await this.close()
      return hasQueued ? time : next
    }

    if (agenda.strand <= time) await strandLostCalls(sql, now(), destination.targetId)
    else if (agenda.probe <= time) await this.#probe(destination)
    else await this.#work(destination, { send: agenda.send <= time, read: agenda.read <= time })
    return time
  }

  async close(): Promise<void> {
    await this.#runner?.stop()
    this.#runner = undefined
  }

  async #work(destination: DestinationRow, due: { send: boolean; read: boolean }): Promise<void> {
    const runner = await this.#start(destination)
    if (typeof runner === 'string') return this.#noteProbe(destination, runner)
    const turn: Turn = { ...this.#host, destinationId: destination.id, runner, signal: this.#signal }
    if (due.send && !this.#signal.aborted) {
      // Batches start small and grow while they succeed: the first into an outage may be stranded.
      this.#lastSent = await sendSome(turn, Math.min(Math.max(callsAtOnce, 4 * this.#lastSent), runner.sendLimit))
    }
    if (due.read && !this.#signal.aborted) await readSome(turn)
    if (runner.hasEndedUnused) await this.#noteProbe(destination, 'load_failed')
  }

  async #probe(seen: DestinationRow): Promise<void> {
    const { sql } = this.#host
    // Putting off the next probe takes this one from the other sidecars.
    const trouble = seen.trouble && { ...seen.trouble, probeAt: leaseEnd(this.#host).getTime() }
    if (!(await setTrouble(sql, seen, trouble))) return
    const runner = await this.#start(seen)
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

  async #start(destination: DestinationRow): Promise<Runner | string> {
    this.#usedAt = this.#host.now().getTime()
    if (this.#runner?.serves(destination)) return this.#runner
    await this.close()
    const started = await Runner.start(this.#host, destination)
    if (started instanceof Runner) this.#runner = started
    return started
  }
}
