import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { messageOf } from '../../protocol/errors.ts'

export interface LoadState<T> {
  /** The last value stays while the next one loads, so that the page does not jump. */
  value: T | undefined
  /** Whether `value` is still that of an earlier key. */
  isStale: boolean
  /** A notice to render while the first load runs, or after a failure. */
  notice: VNode | undefined
  reload(): void
}

/** Loads again when `key` changes, and every `everyMs` while the page is visible. */
export function useLoad<T>(load: () => Promise<T>, key = '', everyMs = 60_000): LoadState<T> {
  const [state, setState] = useState<{ key: string; value?: T; failure?: string }>({ key })
  const [round, setRound] = useState(0)
  const reload = (): void => setRound((it) => it + 1)
  useEffect(() => {
    let isWanted = true
    let timer: ReturnType<typeof setInterval> | undefined
    load()
      .then(
        (value) => isWanted && setState({ key, value }),
        // After a failure, a value that was loaded for other filters must not stay on screen.
        (error) => isWanted && setState((last) => ({ ...(last.key === key && last), key, failure: messageOf(error) })),
      )
      .then(() => {
        if (isWanted) timer = setInterval(() => document.hidden || reload(), everyMs)
      })
    return () => {
      isWanted = false
      clearInterval(timer)
    }
  }, [key, round, everyMs])

  const { value, failure } = state
  const notice = failure ? (
    <div class="notice bad row" role="alert">
      <span class="grow">{failure}</span>
      <button type="button" onClick={reload}>
        Try again
      </button>
    </div>
  ) : value === undefined ? (
    <p class="loading" role="status">
      Loading…
    </p>
  ) : undefined
  return { value, isStale: state.key !== key, notice, reload }
}
