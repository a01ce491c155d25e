import type { DestinationRow } from '../../db/exporters/destinations.ts'
import { hasEntries } from '../../db/exporters/outbox.ts'
import { findArchive, setCanReadBack } from '../../db/exporters/packages.ts'
import { Failure } from '../../protocol/errors.ts'
import type { TestResult } from '../../protocol/exporters/console.ts'
import type { Confirmation, DeliveryResult, ExportContext } from '../../protocol/exporters/contract.ts'
import { unseal } from '../../protocol/exporters/sealing.ts'
import { isLoopback } from '../../protocol/team/exposure.ts'
import type { Host } from '../host.ts'
import { openArchive } from '../packages/archive.ts'
import { ExporterProcess, jsonArray } from './exporter-process.ts'
import { networkProblem, tryConnecting } from './reach.ts'
import { type CallAnswer, checkResult, confirmations, deliveryResults, type Loaded } from './results.ts'
import { usesProxy } from './sandbox.ts'

/** How many calls a package without batches gets at once. It is also the size of a first batch. */
export const callsAtOnce = 16

type Started = { process: ExporterProcess } & Loaded
type Settings = Omit<ExportContext, 'deadline'>

/** A destination's exporter, loaded and with its credentials. It starts before a send, so a broken one risks no item. */
export class Runner {
  readonly #host: Host
  readonly #destination: DestinationRow
  readonly #started: Started
  readonly #settings: Settings
  #wasCalled = false

  /** Returns the code of the problem if the exporter cannot start. */
  static async start(host: Host, destination: DestinationRow): Promise<Runner | string> {
    const { exporterId, exporter, endpoint, externalProject, sealedCredentials } = destination
    const archive = exporter && (await findArchive(host.sql, exporterId, exporter.digest))
    if (!exporter || !archive) return 'exporter_missing'
    const { digest, credentials: fields } = exporter
    const contents = openArchive(archive, digest)
    if (!contents) return 'package_changed'
    if (!sealedCredentials && fields.length > 0) return 'credentials_needed'
    const saved = sealedCredentials ? await unseal(sealedCredentials, destination, await host.readKey()) : {}
    if (!saved) return 'credentials_needed'
    const credentials = Object.fromEntries(Object.entries(saved).filter(([key]) => fields.some((it) => it.key === key)))
    try {
      // A slow machine must not make loading fail where calls have a short deadline.
      const started = await ExporterProcess.start(contents, Math.max(host.deadlineMs, 10_000))
      const runner = new Runner(host, destination, started, { endpoint, externalProject, credentials })
      // Only a sidecar can learn this, and a resend's warning depends on it. If the write fails, the next start retries.
      if (exporter.canReadBack === null)
        await setCanReadBack(host.sql, exporterId, digest, runner.canRead).catch(() => {})
      return runner
    } catch (error) {
      if (error instanceof Failure) return error.code
      throw error
    }
  }

  private constructor(host: Host, destination: DestinationRow, started: Started, settings: Settings) {
    this.#host = host
    this.#destination = destination
    this.#started = started
    this.#settings = settings
  }

  /** Whether it still runs, with the destination's present package, address and credentials. */
  serves({ revision, exporter }: DestinationRow): boolean {
    const isSame = revision === this.#destination.revision && exporter?.digest === this.#destination.exporter?.digest
    return isSame && this.#started.process.isAlive
  }

  /** Whether the process loaded the package, and then ended before any call. */
  get hasEndedUnused(): boolean {
    return !this.#wasCalled && !this.#started.process.isAlive
  }

  get sendLimit(): number {
    return this.#has('deliverBatch') ? this.#started.limits.deliverBatch : callsAtOnce
  }

  get canRead(): boolean {
    return this.#has('confirmBatch') || this.#has('confirm')
  }

  get readLimit(): number {
    const { confirmBatch, readsPerMinute } = this.#started.limits
    // One burst takes no more than a tenth of a minute's reads.
    return this.#has('confirmBatch') ? confirmBatch : Math.min(callsAtOnce, Math.ceil(readsPerMinute / 10))
  }

  /** Returns how long to wait after reading this many items, to stay within the package's read limit. */
  readPauseMs(items: number): number {
    return ((this.#has('confirmBatch') ? 1 : items) * 60_000) / this.#started.limits.readsPerMinute
  }

  /** Takes each observation as JSON, and returns a result for each. */
  deliver(observations: Buffer[]): Promise<DeliveryResult[]> {
    return this.#callWith('deliver', observations, deliveryResults)
  }

  confirm(observations: Buffer[]): Promise<Confirmation[]> {
    return this.#callWith('confirm', observations, confirmations)
  }

  /** Tells whether a send would work, without risking an item. A fault in the network outranks the package's own code. */
  async probe(): Promise<TestResult> {
    const checked = this.#has('check')
    const result = checked ? checkResult(await this.#call('check')) : undefined
    const problem = result?.ok ? null : await this.#networkProblem()
    return problem ? { ok: false, code: problem, checked } : { ok: true, ...result, checked }
  }

  stop(): Promise<void> {
    return this.#started.process.stop()
  }

  async #networkProblem(): Promise<string | null> {
    const url = new URL(this.#settings.endpoint)
    let errorCode: unknown
    if (usesProxy()) {
      const answer = await this.#started.process.call('reach', [url.href], this.#host.deadlineMs)
      errorCode = 'value' in answer && answer.value
    } else {
      errorCode = await tryConnecting(url)
    }
    if (!errorCode) return null
    const problem = networkProblem(String(errorCode))
    if (problem !== 'connection_refused' || !isLoopback(url.href) || !this.#host.isInContainer) return problem
    // Containers can share their loopback, so an address that has worked is not at fault.
    const hasWorked = await hasEntries(this.#host.sql, this.#destination.targetId, ['accepted', 'confirmed', 'missing'])
    return hasWorked ? problem : 'container_loopback'
  }

  #has(name: string): boolean {
    return this.#started.exports.includes(name)
  }

  /** Makes one batch call if the package has that export, and otherwise a call for each observation. */
  async #callWith<T>(
    name: string,
    observations: Buffer[],
    read: (answer: CallAnswer, count: number) => T[],
  ): Promise<T[]> {
    const batch = `${name}Batch`
    if (this.#has(batch)) return read(await this.#call(batch, jsonArray(observations)), observations.length)
    const answers = await Promise.all(observations.map((observation) => this.#call(name, observation)))
    return answers.flatMap((answer) => read(answer, 1))
  }

  #call(name: string, ...args: Buffer[]): Promise<CallAnswer> {
    const { deadlineMs } = this.#host
    this.#wasCalled = true
    // The package times itself by the machine's clock.
    const context: ExportContext = { ...this.#settings, deadline: Date.now() + deadlineMs }
    return this.#started.process.call(name, [...args, context], deadlineMs)
  }
}

/** A connection test has a process of its own, so that it cannot harm a delivery. */
export async function testDestination(host: Host, destination: DestinationRow): Promise<TestResult> {
  const runner = await Runner.start(host, destination)
  if (typeof runner === 'string') return { ok: false, code: runner, checked: false }
  return runner.probe().finally(() => runner.stop())
}
