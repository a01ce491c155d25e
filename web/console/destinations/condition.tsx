// Whether a destination is delivering, and if not, why and what to do.
import type { VNode } from 'preact'
import { otherKeyAdvice, pauseAdvice } from '../../../protocol/exporters/advice.ts'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { useAction } from '../../ui/use-action.tsx'
import { Link } from '../address.tsx'
import { call } from '../api.ts'
import { formatRelative } from '../format.ts'
import type { TabProps } from './page-parts.tsx'

const badges = {
  delivering: ['good', 'Delivering'],
  needs_attention: ['warn', 'Needs attention'],
  probing: ['warn', 'Retrying'],
  paused: ['bad', 'Paused'],
}

export function ConditionBadge({ destination: { condition, hasSidecar } }: { destination: Destination }): VNode {
  const [tone, text] = hasSidecar ? badges[condition] : ['bad', 'No sidecar']
  return <span class={`badge ${tone}`}>{text}</span>
}

export function ConditionNotice({ destination, reload }: TabProps): VNode | null {
  const { id, condition, problem, hasSidecar, nextAttemptAt, hints } = destination
  const { run, isBusy, failure } = useAction()
  if (!hasSidecar) {
    return (
      <p class="notice bad">
        {explainCode('no_sidecar')} Until then, items wait here. {problem === 'restored' && otherKeyAdvice}
      </p>
    )
  }
  if (!problem) return null
  const isPaused = condition === 'paused'
  const retrying = `Items wait here, and go when the destination works again.${nextTry(nextAttemptAt)}`
  const { remedy, text } = isPaused ? pauseAdvice(problem) : { remedy: 'resume', text: retrying }
  const resume = (): Promise<void> => run(() => call('POST /destinations/:id/resume', { id }).then(reload))
  return (
    <>
      <div class={`notice row with-button ${isPaused ? 'bad' : 'warn'}`}>
        <p class="grow">
          <strong>{explainCode(problem, hints.codes)}</strong> {text}{' '}
          {remedy === 'credentials' && <Link to={{ tab: 'credentials' }}>Enter them</Link>}
          {remedy === 'address' && <Link to={{ tab: 'destination' }}>Show the address</Link>}
        </p>
        {(remedy === 'resume' || remedy === 'address') && (
          <button type="button" disabled={isBusy} onClick={resume}>
            {isPaused && remedy === 'resume' ? 'Resume' : 'Try now'}
          </button>
        )}
      </div>
      {failure}
    </>
  )
}

/** A wait of under a minute is not worth a mention. */
function nextTry(at: string | null): string {
  const now = Date.now()
  return at && Date.parse(at) - now >= 60_000 ? ` The next try is ${formatRelative(at, now)}.` : ''
}
