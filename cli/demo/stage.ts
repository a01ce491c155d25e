import { type ChildProcess, execFile, fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import getPort from 'get-port'
import { Failure } from '../../protocol/errors.ts'
import { type Environment, isInImage } from '../config/home.ts'
import { readServing } from '../serve/local-server.ts'

/** A made-up person's machine. `run` gives what the command prints with `--json`. */
export interface Laptop {
  folder: string
  run<T>(...args: string[]): Promise<T>
}

/** A server and laptops in one folder. They get none of the user's settings, so they cannot reach real data. */
export class Stage {
  /** The server's home, which holds the laptops too. */
  readonly folder: string
  url = ''
  serverEnded: Promise<unknown> = Promise.resolve()
  readonly #bin: string
  readonly #signal: AbortSignal
  #server: ChildProcess | undefined
  readonly #commands: Promise<unknown>[] = []

  constructor(folder: string, buildFolder: string, signal: AbortSignal) {
    this.folder = folder
    this.#bin = join(buildFolder, 'planhouse.js')
    this.#signal = signal
  }

  async serve(port?: string): Promise<void> {
    const args = [
      'serve',
      '--port',
      port ?? (isInImage(process.env) ? '8080' : String(await getPort({ host: '127.0.0.1' }))),
    ]
    // The channel closes if this process is killed, and that ends the server too.
    const server = fork(this.#bin, args, { env: this.#env(this.folder), stdio: ['ignore', 'ignore', 'pipe', 'ipc'] })
    const complaint = text(server.stderr as NodeJS.ReadableStream)
    this.#server = server
    this.serverEnded = once(server, 'exit')
    while (!this.url) {
      if (server.exitCode !== null || server.signalCode) throw failureIn(await complaint)
      await sleep(50, undefined, { signal: this.#signal })
      this.url = (await readServing(this.folder))?.url ?? ''
    }
  }

  onServer<T>(...args: string[]): Promise<T> {
    return this.#run(this.folder, args)
  }

  async laptop(name: string): Promise<Laptop> {
    const folder = join(this.folder, 'laptops', name)
    await mkdir(folder, { recursive: true })
    return { folder, run: (...args) => this.#run(folder, args) }
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.#commands)
    this.#server?.kill()
    await this.serverEnded
  }

  async #run<T>(home: string, args: string[]): Promise<T> {
    const options = { cwd: home, env: this.#env(home), signal: this.#signal }
    const running = promisify(execFile)(process.execPath, [this.#bin, ...args, '--json'], options)
    this.#commands.push(running)
    const { stdout } = await running.catch((error) => Promise.reject(failureIn(error.stderr || error.message)))
    return JSON.parse(stdout)
  }

  #env(home: string): Environment {
    const { PATH, TMPDIR, TZ, PLANHOUSE_IN_IMAGE } = process.env
    return { PATH, TMPDIR, TZ, PLANHOUSE_IN_IMAGE, HOME: home, PLANHOUSE_HOME: home }
  }
}

function failureIn(stderr: string): Failure {
  return new Failure('demo_failed', stderr.replace(/^planhouse: /m, '').trim() || 'The server of the demo has stopped.')
}
