import { messageOf } from '../../protocol/errors.ts'
import type { Header, Item } from '../../protocol/session/model.ts'
import { Store } from '../space/store.ts'

/** An item to bring into view. A new object each time, so that asking again goes there again. */
export interface Target {
  id: string
  /** Words to open it at and mark. */
  pattern?: RegExp
}

// Items arrive in hundreds of small batches.
const renderEveryMs = 300

/** A Session, as far as it has arrived, and the reader's place in it. */
export class Reader extends Store {
  readonly header: Header
  readonly items: Item[] = []
  readonly indexOf = new Map<string, number>()
  /** How many of the items the page shows. It lags while they arrive. */
  shownCount = 0
  isLoading = true
  /** Why the rest did not arrive. */
  failure = ''
  target: Target | undefined

  constructor(header: Header) {
    super()
    this.header = header
  }

  /** Resolves when there is a first screen to show, and goes on loading. */
  load(batches: AsyncIterable<Item[]> | Item[][]): Promise<void> {
    return new Promise((ready) => {
      let shownAt = Number.NEGATIVE_INFINITY
      const show = (): void => {
        shownAt = performance.now()
        this.shownCount = this.items.length
        this.notify()
        ready()
      }
      const take = async (): Promise<void> => {
        for await (const batch of batches) {
          for (const item of batch) this.indexOf.set(item.id, this.items.push(item) - 1)
          if (performance.now() - shownAt < renderEveryMs) continue
          show()
          // Lets the browser paint.
          await new Promise((resume) => setTimeout(resume, 20))
        }
      }
      void take()
        .catch((error) => {
          this.failure = messageOf(error)
        })
        .then(() => {
          this.isLoading = false
          show()
        })
    })
  }

  goTo(target: Target | undefined): void {
    this.target = target
    this.notify()
  }

  /** Goes to the item that the address names, now or when it arrives. */
  followAddress(): void {
    const id = /[#&;]item=([\w-]+)/.exec(location.hash)?.[1]
    if (id) this.goTo({ id })
  }
}
