import type { VNode } from 'preact'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { Link } from '../address.tsx'
import { call } from '../api.ts'
import { counted } from '../format.ts'
import { useLoad } from '../use-load.tsx'

function waiting({ unsent, resendable, problem }: Pick<Destination, 'unsent' | 'resendable' | 'problem'>): number {
  return unsent + (problem === 'restored' ? resendable : 0)
}

/** For the report, which owners open far more often than a destination: a stalled export must not go unseen. */
export function ExportTrouble(): VNode {
  const { value } = useLoad(() => call('GET /destinations'))
  const stalled = value?.destinations.filter(
    (it) => waiting(it) > 0 && (!it.hasSidecar || it.condition !== 'delivering'),
  )
  return (
    <>
      {stalled?.map(({ id, name, hasSidecar, problem, ...it }) => (
        <p key={id} class="notice warn">
          {counted(waiting({ ...it, problem }), 'item waits', 'items wait')} for{' '}
          <Link to={{ view: 'destinations', destination: id, tab: 'status' }} toTop>
            {name}
          </Link>
          . {hasSidecar ? problem && explainCode(problem) : explainCode('no_sidecar')}
        </p>
      ))}
    </>
  )
}
