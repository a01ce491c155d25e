// Finds the primary checkout of a working directory, and remembers it.
import { dirname, resolve } from 'node:path'
import * as v from 'valibot'
import { primaryOf, realPathOf } from '../../agents/paths.ts'
import { entryOf } from '../../protocol/maps.ts'
import type { StateFolder } from '../state.ts'

const file = 'checkouts.json'
const Remembered = v.record(v.string(), v.string())

export class Checkouts {
  readonly #state: StateFolder
  /** The primary checkout of each working tree that was ever found, because worktrees get deleted. */
  readonly #known = new Map<string, string>()
  readonly #answers = new Map<string, string>()
  #hasLearned = false

  constructor(state: StateFolder) {
    this.#state = state
  }

  /** Takes in what other processes have learned, and looks at the disk again for each directory. */
  async load(): Promise<void> {
    const saved = (await this.#state.read(file, Remembered).catch(() => undefined)) ?? {}
    for (const [tree, checkout] of Object.entries(saved)) if (!this.#known.has(tree)) this.#known.set(tree, checkout)
    this.#answers.clear()
  }

  async save(): Promise<void> {
    if (!this.#hasLearned) return
    await this.load()
    await this.#state.write(file, Object.fromEntries(this.#known))
    this.#hasLearned = false
  }

  /** Outside any checkout, the answer is the directory itself. */
  of(directory: string): string {
    return entryOf(this.#answers, directory, () => this.#find(realPathOf(resolve('/', directory))))
  }

  #find(directory: string): string {
    for (let tree = directory; ; tree = dirname(tree)) {
      const found = primaryOf(tree)
      if (found && found !== this.#known.get(tree)) {
        this.#known.set(tree, found).set(found, found)
        this.#hasLearned = true
      }
      const checkout = this.#known.get(tree)
      if (checkout || tree === dirname(tree)) return checkout ?? directory
    }
  }
}
