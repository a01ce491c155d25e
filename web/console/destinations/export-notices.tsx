import type { VNode } from 'preact'
import { describeConcern } from '../../../protocol/exporters/advice.ts'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { Link } from '../address.tsx'
import { call } from '../api.ts'
import { counted } from '../format.ts'
import { useLoad } from '../use-load.tsx'

/** The report shows these, because owners open it far more often than a destination's page. */
export function ExportNotices(): VNode {
  const { value } = useLoad(() => call('GET /destinations'))
  return (
    <>
      {value?.destinations.map((it) => (
        <Notice key={it.id} destination={it} />
      ))}
    </>
  )
}

function Notice({ destination }: { destination: Destination }): VNode | null {
  const { id, name, pending, resumable, resendable, hints } = destination
  const problem = destination.hasSidecar ? destination.problem : 'no_sidecar'
  const waiting = pending + resumable + (destination.problem === 'restored' ? resendable : 0)
  const [concern] = destination.concerns
  const link = (
    <Link to={{ view: 'destinations', destination: id, tab: 'status' }} toTop>
      {name}
    </Link>
  )
  if (problem && waiting > 0) {
    return (
      <p class="notice warn">
        {counted(waiting, 'item waits', 'items wait')} for {link}. {explainCode(problem, hints.codes)}
      </p>
    )
  }
  if (!concern) return null
  return (
    <p class="notice warn">
      {link} needs attention. {describeConcern(concern, destination)}
    </p>
  )
}
