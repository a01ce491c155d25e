import { execFileSync } from 'node:child_process'
import { closeSync, constants, openSync, readSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { hasCode } from '../../protocol/errors.ts'

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants

/**
 * A named pipe that carries nothing. Each Planhouse process that uses the database holds it open for writing, and
 * each process of PostgreSQL for reading. So the kernel knows who is left on either side, however the others died,
 * and in whichever container they ran.
 */
export class LivenessPipe {
  readonly #path: string
  #held: number | undefined

  constructor(folder: string) {
    // Processes of different versions share a running PostgreSQL through this file, so its name must not change.
    this.#path = join(folder, 'lifeline')
    if (statSync(this.#path, { throwIfNoEntry: false })?.isFIFO()) return
    // Some tools copy a pipe as an empty file.
    rmSync(this.#path, { force: true })
    // The mode of its folder keeps other users out.
    execFileSync('mkfifo', ['-m', '666', this.#path])
  }

  hold(): void {
    // A pipe cannot be opened for writing while nobody reads it.
    this.#held ??= this.#whileReading(() => openSync(this.#path, O_WRONLY))
  }

  release(): void {
    if (this.#held !== undefined) closeSync(this.#held)
    this.#held = undefined
  }

  /** Opens PostgreSQL's end, on which a read returns when the last user has gone. Call `hold` first. */
  openReadEnd(): number {
    return openSync(this.#path, O_RDONLY)
  }

  hasUsers(): boolean {
    return failsWith('EAGAIN', () => this.#whileReading((end) => readSync(end, Buffer.alloc(1))))
  }

  hasPostgres(): boolean {
    return !failsWith('ENXIO', () => closeSync(openSync(this.#path, O_WRONLY | O_NONBLOCK)))
  }

  #whileReading<T>(use: (end: number) => T): T {
    const end = openSync(this.#path, O_RDONLY | O_NONBLOCK)
    try {
      return use(end)
    } finally {
      closeSync(end)
    }
  }
}

function failsWith(code: string, attempt: () => unknown): boolean {
  try {
    attempt()
    return false
  } catch (error) {
    if (hasCode(error, code)) return true
    throw error
  }
}
