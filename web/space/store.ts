import { useLayoutEffect, useReducer } from 'preact/hooks'

/** State that lives outside the components. */
export class Observable {
  readonly listeners = new Set<() => void>()

  protected notify(): void {
    for (const listener of this.listeners) listener()
  }
}

/** Renders the component again whenever the store changes. */
export function useStore(store: Observable): void {
  const [, update] = useReducer<number, void>((count) => count + 1, 0)
  useLayoutEffect(() => {
    store.listeners.add(update)
    return () => void store.listeners.delete(update)
  }, [store])
}
