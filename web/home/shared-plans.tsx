import type { VNode } from 'preact'
import { formatLink, type PlanLink } from '../../protocol/plans/link.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { confirmAction } from '../ui/dialog.tsx'
import { recall, recallKeys, remember } from '../ui/storage.ts'
import { Time } from '../ui/time.tsx'

/** A Plan that was shared from this browser. The server cannot give its links back, so the browser stores them. */
export interface SharedPlan {
  title: string
  sharedAt: string
  /** The maintainer's link. */
  link: PlanLink
  reviewerCapability: string
}

// Each Plan has a key of its own, so that two tabs never overwrite each other's Plans.
const keyPrefix = 'shared:'
/** The Plans that the browser would not store, because its storage is full or switched off. */
const unstored = new Set<SharedPlan>()
addEventListener('beforeunload', (event) => unstored.size > 0 && event.preventDefault())

export function keepPlan(plan: SharedPlan): void {
  if (!remember(keyPrefix + plan.link.spaceId, JSON.stringify(plan))) unstored.add(plan)
}

/** Newest first. */
export function keptPlans(): SharedPlan[] {
  const stored = recallKeys(keyPrefix).map((key): SharedPlan => JSON.parse(recall(key) ?? ''))
  return [...unstored, ...stored].sort((a, b) => b.sharedAt.localeCompare(a.sharedAt))
}

interface CardProps {
  plan: SharedPlan
  isOpen: boolean
  onForgotten(): void
}

export function SharedPlanCard({ plan, isOpen, onForgotten }: CardProps): VNode {
  const { title, sharedAt, link, reviewerCapability } = plan
  const maintainerUrl = formatLink(link, 'maintainer')
  const forget = async (): Promise<void> => {
    const consequence = 'The Plan stays shared. Without a copy of its maintainer link, you cannot change or delete it.'
    if (!(await confirmAction('Forget these links?', consequence, 'Forget'))) return
    remember(keyPrefix + link.spaceId)
    unstored.delete(plan)
    onForgotten()
  }
  return (
    <details class="card shared-plan" open={isOpen}>
      <summary>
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
