import type { DestinationRow } from '../../db/exporters/destinations.ts'
import { findArchive } from '../../db/exporters/packages.ts'
import { Failure } from '../../protocol/errors.ts'
import type { TestResult } from '../../protocol/exporters/console.ts'
import type { Confirmation, DeliveryResult, ExportContext } from '../../protocol/exporters/contract.ts'
import { unseal } from '../../protocol/exporters/sealing.ts'
import { isLoopback } from '../../protocol/team/exposure.ts'
import type { Host } from '../host.ts'
import { openArchive } from '../packages/archive.ts'
import { ExporterProcess, jsonArray } from './exporter-process.ts'
import { networkProblem, tryConnecting } from './reach.ts'
import { type Answer, checkResult, confirmations, deliveryResults, type Loaded } from './results.ts'
import { usesProxy } from './sandbox.ts'

/** Of a package without batches. It is also the most that such a package can strand at once. */
export const callsAtOnce = 16

type Started = { process: ExporterProcess } & Loaded
type Settings = Omit<ExportContext, 'deadline'>

/** A destination's exporter, loaded and with its credentials. It is started before any fence, so a broken one spends nothing. */
export class Runner {
  readonly #host: Host
  readonly #destination: DestinationRow
  readonly #started: Started
  readonly #settings: Settings
  #wasCalled = false

  /** Gives the code of the problem if it cannot start. */
  static async start(host: Host, destination: DestinationRow): Promise<Runner | string> {
    const { exporterId, digest, endpoint, externalProject, sealedCredentials, fields } = destination
    const archive = digest && (await findArchive(host.sql, exporterId, digest))
    if (!digest || !archive) return 'exporter_missing'
    const contents = openArchive(archive, digest)
    if (!contents) return 'package_changed'
    if (!sealedCredentials && fields?.length) return 'credentials_needed'
    const saved = sealedCredentials ? await unseal(sealedCredentials, destination, await host.readKey()) : {}
    if (!saved) return 'credentials_needed'
    const credentials = Object.fromEntries(
      Object.entries(saved).filter(([key]) => fields?.some((it) => it.key === key)),
    )
    try {
      // A slow machine must not make loading fail where calls have a short deadline.
      const started = await ExporterProcess.start(contents, Math.max(host.deadlineMs, 10_000))
      return new Runner(host, destination, started, { endpoint, externalProject, credentials })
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
  serves({ revision, digest }: DestinationRow): boolean {
    return (
      this.#started.process.isAlive && revision === this.#destination.revision && digest === this.#destination.digest
    )
  }

  /** It loaded, and ended before any call. */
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
    // No more than a tenth of a minute's reads in one burst.
    return this.#has('confirmBatch') ? confirmBatch : Math.min(callsAtOnce, Math.ceil(readsPerMinute / 10))
  }

  /** How long reading this many items uses up the package's read limit. */
  readPauseMs(items: number): number {
    return ((this.#has('confirmBatch') ? 1 : items) * 60_000) / this.#started.limits.readsPerMinute
  }

  /** The observations are JSON. `isOneForAll`: one result stands for several items, and may be the fault of any one. */
  async deliver(observations: Buffer[]): Promise<{ results: DeliveryResult[]; isOneForAll: boolean }> {
    const { length } = observations
    if (this.#has('deliverBatch')) {
      const answer = await this.#call('deliverBatch', jsonArray(observations))
      const isOneForAll = length > 1 && 'value' in answer && !Array.isArray(answer.value)
      return { results: deliveryResults(answer, length), isOneForAll }
    }
    const answers = await Promise.all(observations.map((observation) => this.#call('deliver', observation)))
    return { results: answers.flatMap((answer) => deliveryResults(answer, 1)), isOneForAll: false }
  }

  async confirm(observations: Buffer[]): Promise<(Confirmation | undefined)[]> {
    if (this.#has('confirmBatch'))
      return confirmations(await this.#call('confirmBatch', jsonArray(observations)), observations.length)
    const answers = await Promise.all(observations.map((observation) => this.#call('confirm', observation)))
    return answers.flatMap((answer) => confirmations(answer, 1))
  }

  /** Whether a send would work, without spending an item. A fault in the network is named in place of the package's code. */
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
    return problem === 'connection_refused' && isLoopback(url.href) && this.#host.isInContainer
      ? 'container_loopback'
      : problem
  }

  #has(name: string): boolean {
    return this.#started.exports.includes(name)
  }

  #call(name: string, ...args: Buffer[]): Promise<Answer> {
    const { deadlineMs } = this.#host
    this.#wasCalled = true
    // The package times itself by the machine's clock.
    const context: ExportContext = { ...this.#settings, deadline: Date.now() + deadlineMs }
    return this.#started.process.call(name, [...args, context], deadlineMs)
  }
}

/** Test connection. It has a process of its own, so that it cannot harm a delivery. */
export async function testDestination(host: Host, destination: DestinationRow): Promise<TestResult> {
  const runner = await Runner.start(host, destination)
  if (typeof runner === 'string') return { ok: false, code: runner, checked: false }
  return runner.probe().finally(() => runner.stop())
}
