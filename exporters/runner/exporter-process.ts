import type { ChildProcess } from 'node:child_process'
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import { Failure } from '../../protocol/errors.ts'
import { type PackageContents, unpackInto } from '../packages/archive.ts'
import childSource from './child.js?raw'
import { type CallAnswer, Loaded } from './results.ts'
import { isOverMemory, spawnSandboxed } from './sandbox.ts'

const maxReplyLength = 2 * 1024 * 1024
const memoryCheckMs = 200
const comma = 0x2c

/** Joins values that are JSON already. Making strings of them would cost more than the rest of a send. */
export function jsonArray(values: Buffer[]): Buffer {
  const array = Buffer.allocUnsafe(values.reduce((sum, { length }) => sum + length + 1, 1))
  let at = array.write('[')
  for (const value of values) {
    array.set(value, at)
    at += value.length
    array[at++] = comma
  }
  array.write(']', at - 1)
  return array
}

/** A package, running in a process of its own. Whatever it does, each call gets an answer by its deadline. */
export class ExporterProcess {
  readonly #child: ChildProcess
  readonly #pipe: Socket
  readonly #calls = new Map<number, (answer: CallAnswer) => void>()
  readonly #gone: Promise<void>
  #lastId = 0
  #unread = ''
  /** The code of why the process was ended. */
  #failure: string | undefined

  /** Each process gets a new copy, so that no file changed on disk can run. */
  static async start(contents: PackageContents, deadlineMs: number): Promise<{ process: ExporterProcess } & Loaded> {
    const folder = await realpath(await mkdtemp(join(tmpdir(), 'planhouse-exporter-')))
    const script = join(folder, 'child.mjs')
    await writeFile(script, childSource)
    await unpackInto(join(folder, 'package'), contents)
    const process = new ExporterProcess(script, folder)
    const answer = await process.call('load', [join(folder, 'package', contents.entry)], deadlineMs)
    const loaded = v.safeParse(Loaded, 'value' in answer && answer.value)
    if (loaded.success) return { process, ...loaded.output }
    await process.stop()
    throw new Failure('load_failed', 'The exporter could not be loaded.')
  }

  private constructor(script: string, folder: string) {
    this.#child = spawnSandboxed(script, folder)
    this.#pipe = this.#child.stdio[3] as Socket
    this.#pipe.setEncoding('utf8').on('data', (text: string) => this.#read(text))
    // The pipe closes only after its last result has been read, whereas the exit can come before that.
    this.#pipe.on('error', () => {}).on('close', () => this.#end('worker_exit'))
    const watch = setInterval(async () => {
      if (await isOverMemory(this.#child.pid)) this.#end('memory_limit')
    }, memoryCheckMs)
    this.#gone = new Promise((resolve) => this.#child.on('error', resolve).on('exit', resolve)).then(() => {
      clearInterval(watch)
      return rm(folder, { recursive: true, force: true })
    })
  }

  get isAlive(): boolean {
    return this.#failure === undefined
  }

  /** A Buffer among the arguments is JSON already. */
  call(name: string, args: unknown[], withinMs: number): Promise<CallAnswer> {
    if (this.#failure) return Promise.resolve({ failure: this.#failure, wasMade: false })
    return new Promise((resolve) => {
      const id = ++this.#lastId
      // Only ending the process ends a call that is stuck, and keeps it from sending later.
      const timer = setTimeout(() => this.#end('deadline'), withinMs)
      this.#calls.set(id, (answer) => {
        clearTimeout(timer)
        this.#calls.delete(id)
        resolve(answer)
      })
      // The line is written in pieces, so that a batch's megabytes are not copied once more.
      const json = args.flatMap((arg) => [',', Buffer.isBuffer(arg) ? arg : JSON.stringify(arg)])
      this.#pipe.cork()
      for (const piece of [`[${id},"${name}"`, ...json, ']\n']) this.#pipe.write(piece)
      this.#pipe.uncork()
    })
  }

  stop(): Promise<void> {
    this.#end('worker_exit')
    return this.#gone
  }

  #read(text: string): void {
    const lines = text.split('\n')
    lines[0] = this.#unread + lines[0]
    this.#unread = lines.pop() as string
    if (this.#unread.length > maxReplyLength || !lines.every((line) => this.#answer(line)))
      this.#end('malformed_result')
  }

  /** Returns false if the line answers no call. */
  #answer(line: string): boolean {
    try {
      const { id, value, threw, notTaken } = JSON.parse(line)
      const resolve = this.#calls.get(id)
      resolve?.(threw ? { failure: 'exporter_error', wasMade: true, notTaken } : { value, notTaken })
      return resolve !== undefined
    } catch {
      return false
    }
  }

  #end(failure: string): void {
    this.#failure ??= failure
    this.#child.kill('SIGKILL')
    this.#pipe.destroy()
    for (const resolve of this.#calls.values()) resolve({ failure: this.#failure, wasMade: true })
  }
}
