import type { VNode } from 'preact'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import { Link } from '../address.tsx'
import { call } from '../api.ts'
import { counted } from '../format.ts'
import { useLoad } from '../use-load.tsx'

/** For the report, which owners open far more often than a destination: a stalled export must not go unseen. */
export function ExportTrouble(): VNode {
  const { value } = useLoad(() => call('GET /destinations'))
  const stalled = value?.destinations.filter((it) => it.unsent > 0 && (!it.hasSidecar || it.condition !== 'delivering'))
  return (
    <>
      {stalled?.map(({ id, name, unsent, hasSidecar, problem }) => (
        <p key={id} class="notice warn">
          {counted(unsent, 'item waits', 'items wait')} for{' '}
          <Link to={{ view: 'destinations', destination: id, tab: 'status' }} toTop>
            {name}
          </Link>
          . {hasSidecar ? problem && explainCode(problem) : explainCode('no_sidecar')}
        </p>
      ))}
    </>
  )
}
