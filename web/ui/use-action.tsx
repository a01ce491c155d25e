import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { messageOf } from '../../protocol/errors.ts'

interface Action {
  /** Does nothing while earlier work is under way, so a double click acts once. */
  run(work: () => Promise<unknown>): Promise<void>
  isBusy: boolean
  /** Why the last run failed, ready to render. */
  failure: VNode | undefined
}

export function useAction(): Action {
  const running = useRef(false)
  const [{ isBusy, message }, setState] = useState({ isBusy: false, message: '' })
  const run: Action['run'] = async (work) => {
    if (running.current) return
    running.current = true
    setState({ isBusy: true, message: '' })
    const message = await work().then(() => '', messageOf)
    running.current = false
    setState({ isBusy: false, message })
  }
  const failure = message ? (
    <p class="notice bad" role="alert">
      {message}
    </p>
  ) : undefined
  return { run, isBusy, failure }
}
