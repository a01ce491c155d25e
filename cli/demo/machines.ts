import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import getPort from 'get-port'
import { isInImage } from '../config/home.ts'
import { type Launched, launch, outputOf, whenServing } from '../launch.ts'
import { readServing } from '../serve/local-server.ts'

/** A made-up person's machine. `run` gives what the command prints with `--json`. */
export interface DemoLaptop {
  folder: string
  run<T>(...args: string[]): Promise<T>
}

/** A server and laptops in one folder. They get none of the user's settings, so they cannot reach real data. */
export class Machines {
  /** The server's home, which holds the laptops too. */
  readonly folder: string
  url = ''
  serverEnded: Promise<unknown> = Promise.resolve()
  readonly #bin: string
  readonly #signal: AbortSignal
  readonly #launched: Launched[] = []

  constructor(folder: string, buildFolder: string, signal: AbortSignal) {
    this.folder = folder
    this.#bin = join(buildFolder, 'planhouse.js')
    this.#signal = signal
    signal.addEventListener('abort', () => this.stop())
  }

  async serve(chosenPort?: string): Promise<void> {
    const port = chosenPort ?? (isInImage(process.env) ? '8080' : String(await getPort({ host: '127.0.0.1' })))
    const server = this.#launch(this.folder, ['serve', '--port', port])
    this.serverEnded = server.done
    await whenServing(server)
    this.url = (await readServing(this.folder))?.url ?? ''
  }

  onServer<T>(...args: string[]): Promise<T> {
    return this.run(this.folder, args)
  }

  async laptop(name: string): Promise<DemoLaptop> {
    const folder = join(this.folder, 'laptops', name)
    await mkdir(folder, { recursive: true })
    return { folder, run: (...args) => this.run(folder, args) }
  }

  /** The server goes last, because the commands may be using its database. */
  async stop(): Promise<void> {
    for (const launched of this.#launched.toReversed()) await launched.stop()
  }

  async run<T>(home: string, args: string[], variables?: Record<string, string>): Promise<T> {
    return JSON.parse(await outputOf(this.#launch(home, [...args, '--json'], variables)))
  }

  #launch(home: string, args: string[], variables?: Record<string, string>): Launched {
    this.#signal.throwIfAborted()
    const { TMPDIR, TZ, PLANHOUSE_IN_IMAGE } = process.env
    const env = { TMPDIR, TZ, PLANHOUSE_IN_IMAGE, HOME: home, PLANHOUSE_HOME: home, ...variables }
    const launched = launch(this.#bin, args, { cwd: home, env })
    this.#launched.push(launched)
    return launched
  }
}
