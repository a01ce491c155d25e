import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { counted } from '../../protocol/counted.ts'
import { missedByWld } from '../../protocol/review/hand-over.ts'
import type { Visit } from '../space/visit.tsx'
import { handOverMissed } from '../space/write.ts'
import { useAction } from '../ui/use-action.tsx'

/** Offers to bring the open threads of earlier revisions to the latest, without a verdict. */
export function MissedThreads({ visit }: { visit: Visit }): VNode | null {
  const { space } = visit
  const { threads, summary, links } = space
  const { run, isBusy, failure } = useAction()
  const { length } = useMemo(() => missedByWld(threads, summary.latestRevision, links), [threads, links])
  if (length === 0 || !space.isOpen) return null
  return (
    <div class="missed stack">
      <button
        type="button"
        class="quiet"
        title="wld reads only the latest revision. Requesting changes sends them too."
        aria-busy={isBusy}
        onClick={() => run(() => space.change(() => handOverMissed(visit)))}
      >
        Send {counted(length, 'open thread')} to wld
      </button>
      {failure}
    </div>
  )
}
