/** The index of the last item that passes, or -1, in a list where those that pass come first. */
export function lastWhere<T>(items: T[], passes: (item: T) => boolean): number {
  let [low, high] = [-1, items.length - 1]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (passes(items[middle] as T)) low = middle
    else high = middle - 1
  }
  return low
}
