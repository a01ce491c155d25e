import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { formatLink, type PlanLink } from '../../protocol/plans/link.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { confirmAction } from '../ui/dialog.tsx'
import { setOpened } from '../ui/opened-list.ts'
import { recall, recallKeys, remember } from '../ui/storage.ts'
import { Time } from '../ui/time.tsx'

/** A Plan that was shared from this browser. The server cannot give its links back, so the browser stores them. */
export interface KeptPlan {
  title: string
  sharedAt: string
  /** The maintainer's link. */
  link: PlanLink
  reviewerCapability: string
}

// Each Plan has a key of its own, so that two tabs never overwrite each other's Plans.
const keyPrefix = 'shared:'
/** The Plans that the browser would not store, because its storage is full or switched off. */
const unstored = new Set<KeptPlan>()
addEventListener('beforeunload', (event) => unstored.size > 0 && event.preventDefault())

export function keepPlan(plan: KeptPlan): void {
  if (!remember(keyPrefix + plan.link.spaceId, JSON.stringify(plan))) unstored.add(plan)
}

/** Newest first. */
export function keptPlans(): KeptPlan[] {
  const stored = recallKeys(keyPrefix).map((key): KeptPlan => JSON.parse(recall(key) ?? ''))
  return [...unstored, ...stored].sort((a, b) => b.sharedAt.localeCompare(a.sharedAt))
}

interface KeptPlanProps {
  plan: KeptPlan
  isOpen: boolean
  isNew: boolean
  onForgotten(): void
}

export function KeptPlanCard({ plan, isOpen, isNew, onForgotten }: KeptPlanProps): VNode {
  const { title, sharedAt, link, reviewerCapability } = plan
  const summary = useRef<HTMLElement>(null)
  // On a phone, the new card is off the screen above the button that was pressed.
  useLayoutEffect(() => void (isNew && summary.current?.focus()), [])
  const maintainerUrl = formatLink(link, 'maintainer')
  const forget = async (): Promise<void> => {
    const consequence = 'The Plan stays shared. Without a copy of its maintainer link, you cannot change or delete it.'
    if (!(await confirmAction('Forget these links?', consequence, 'Forget'))) return
    remember(keyPrefix + link.spaceId)
    setOpened(link)
    unstored.delete(plan)
    onForgotten()
  }
  return (
    <details class="card kept-plan" open={isOpen}>
      <summary ref={summary}>
        Your Plan is shared: <bdi>{title.slice(0, 200)}</bdi> <Time iso={sharedAt} />
      </summary>
      <div class="stack">
        <CopyField
          label="Reviewer link, to send"
          value={formatLink({ ...link, capability: reviewerCapability }, 'reviewer')}
        />
        <CopyField label="Maintainer link, to keep" value={maintainerUrl} />
        <p class="hint">
          Save the maintainer link now: the server cannot give it back, and{' '}
          {unstored.has(plan) ? 'this browser cannot store it' : 'only this browser has it'}. It can revoke links, close
          and delete, and with <code>planhouse pull LINK --out plan.md</code> it can push revisions.
        </p>
        <div class="row">
          <a class="button primary" href={maintainerUrl} target="_blank" rel="noopener">
            Open as maintainer
          </a>
          <button type="button" onClick={forget}>
            Forget these links
          </button>
        </div>
      </div>
    </details>
  )
}
