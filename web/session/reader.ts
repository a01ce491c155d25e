import { messageOf } from '../../protocol/errors.ts'
import type { Header, Item } from '../../protocol/session/model.ts'
import { Observable } from '../space/store.ts'
import type { Match } from './matches.ts'

/** An item to bring into view. Each request is a new object, so that asking again goes there again. */
export interface ScrollTarget {
  id: string
  /** The match to show in it, and the pattern whose other matches are marked too. */
  match?: Match
  pattern?: RegExp
  /** Set to mark the matches without scrolling. */
  staysPut?: boolean
  /** After a reload: where on the screen the item was, and whether it was folded. */
  top?: number
  isFolded?: boolean
}

/** Fetches the items from the first one on, a few at a time. */
type ItemSource = () => AsyncIterable<Item[]> | Item[][]

// Items arrive in hundreds of small batches.
const renderEveryMs = 300

/** A Session, as far as it has arrived, and the reader's place in it. */
export class Reader extends Observable {
  readonly header: Header
  readonly items: Item[] = []
  readonly indexOf = new Map<string, number>()
  /** How many of the items the page shows. It lags while they arrive. */
  shownCount = 0
  isLoading = true
  /** Why the rest did not arrive. */
  failure = ''
  target: ScrollTarget | undefined
  readonly #source: ItemSource

  constructor(header: Header, source: ItemSource) {
    super()
    this.header = header
    this.#source = source
  }

  get isComplete(): boolean {
    return !this.isLoading && !this.failure
  }

  /** Loads what is missing. Resolves when there is a first screen to show, and goes on loading. */
  load(): Promise<void> {
    this.isLoading = true
    this.failure = ''
    this.notify()
    return new Promise((onShown) => void this.#loadAll(onShown))
  }

  goTo(target: ScrollTarget): void {
    this.target = target
    this.notify()
  }

  async #loadAll(onShown: () => void): Promise<void> {
    let shownAt = Number.NEGATIVE_INFINITY
    const show = (): void => {
      shownAt = performance.now()
      this.shownCount = this.items.length
      this.notify()
      onShown()
    }
    try {
      for await (const batch of this.#source()) {
        for (const item of batch) if (!this.indexOf.has(item.id)) this.indexOf.set(item.id, this.items.push(item) - 1)
        if (performance.now() - shownAt < renderEveryMs) continue
        show()
        // This pause lets the browser paint.
        await new Promise((resume) => setTimeout(resume, 20))
      }
    } catch (error) {
      this.failure = messageOf(error)
    }
    this.isLoading = false
    show()
  }
}
