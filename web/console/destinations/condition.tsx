// Whether a destination is delivering, and if not, why and what to do.
import type { VNode } from 'preact'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import { type Destination, otherKeyAdvice, restoreAdvice } from '../../../protocol/exporters/console.ts'
import { useAction } from '../../ui/use-action.tsx'
import { Link } from '../address.tsx'
import { call } from '../api.ts'
import { formatRelative } from '../format.ts'
import type { TabProps } from './destination.tsx'

const badges = { delivering: ['good', 'Delivering'], probing: ['warn', 'Retrying'], paused: ['bad', 'Paused'] }

export function ConditionBadge({ destination: { condition, hasSidecar } }: { destination: Destination }): VNode {
  const [tone, text] = hasSidecar ? badges[condition] : ['bad', 'No sidecar']
  return <span class={`badge ${tone}`}>{text}</span>
}

export function ConditionNotice({ destination, reload }: TabProps): VNode | null {
  const { id, condition, problem, hasSidecar, nextAttemptAt } = destination
  const { run, isBusy, failure } = useAction()
  const isRestored = problem === 'restored'
  if (!hasSidecar) {
    return (
      <p class="notice bad">
        {explainCode('no_sidecar')} Until then, items wait here. {isRestored && otherKeyAdvice}
      </p>
    )
  }
  if (condition === 'delivering') return null
  // Resuming cannot help with these two.
  if (problem === 'exporter_missing')
    return <p class="notice bad">{explainCode(problem)} Until then, items wait here.</p>
  if (problem === 'credentials_needed') {
    return (
      <p class="notice bad">
        {explainCode(problem)} Until then, items wait here. <Link to={{ tab: 'credentials' }}>Enter them</Link>
      </p>
    )
  }
  const isPaused = condition === 'paused'
  const pauseAdvice = isRestored
    ? restoreAdvice
    : 'Nothing is lost. Sending goes on when you save the credentials again, or resume.'
  const resume = (): Promise<void> => run(() => call('POST /destinations/:id/resume', { id }).then(reload))
  return (
    <>
      <div class={`notice row with-button ${isPaused ? 'bad' : 'warn'}`}>
        <p class="grow">
          {problem && <strong>{explainCode(problem)} </strong>}
          {isPaused
            ? pauseAdvice
            : `Items wait here, and go when the destination works again.${nextTry(nextAttemptAt)}`}
        </p>
        <button type="button" disabled={isBusy} onClick={resume}>
          {isPaused ? 'Resume' : 'Try now'}
        </button>
      </div>
      {failure}
    </>
  )
}

/** Only a wait that someone would notice. */
function nextTry(at: string | null): string {
  const now = Date.now()
  return at && Date.parse(at) - now >= 60_000 ? ` The next try is ${formatRelative(at, now)}.` : ''
}
