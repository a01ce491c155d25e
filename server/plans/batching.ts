import { setImmediate as nextTurn } from 'node:timers/promises'
import DataLoader from 'dataloader'

/**
 * Turns a function over many items into one that each request calls for its own. Items that arrive in the same turn
 * of the event loop share one call, which starts after they arrived, so no result predates its request.
 */
export function batched<Item, Result>(
  run: (items: readonly Item[]) => Promise<ArrayLike<Result | Error>>,
): (item: Item) => Promise<Result> {
  const loader = new DataLoader(run, { cache: false, maxBatchSize: 1000, batchScheduleFn: setImmediate })
  return (item) => loader.load(item)
}

/** Like `batched`, with one call at a time: the items that arrive during one commit share the next. */
export function groupCommitted<Item, Result>(
  run: (items: readonly Item[]) => Promise<ArrayLike<Result | Error>>,
): (item: Item) => Promise<Result> {
  let running: Promise<unknown> = Promise.resolve()
  const loader = new DataLoader<Item, Result>(
    (items) => {
      const results = run(items)
      running = results.catch(() => {})
      return results
    },
    { cache: false, maxBatchSize: 128, batchScheduleFn: (dispatch) => running.then(awaitArrivals).then(dispatch) },
  )
  return (item) => loader.load(item)
}

/** Lets requests that already wait in their sockets join the batch. That takes far less time than another commit. */
async function awaitArrivals(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await nextTurn()
}
