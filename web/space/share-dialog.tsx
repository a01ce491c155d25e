import type { VNode } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { CopyField } from '../ui/copy-field.tsx'
import { Dialog, showDialog } from '../ui/dialog.tsx'
import { useAction } from '../ui/use-action.tsx'
import { ArchiveButton } from './archive-button.tsx'
import { noun } from './noun.ts'
import type { OpenSpace } from './open-space.ts'
import { reviewerLink } from './reviewer-link.ts'
import { useStore } from './store.ts'

export function openShareDialog(space: OpenSpace): Promise<void> {
  return showDialog<void>((close) => <ShareDialog space={space} onClose={() => close()} />)
}

function whatALinkAllows({ isReadOnly, isMaintainer }: OpenSpace): string {
  if (isReadOnly) return 'Your link is read-only, and so is a copy of it.'
  const caution = isMaintainer
    ? `Do not pass on the address of this tab: it is a maintainer link, which can also delete the ${noun}.`
    : 'Their comments will show as coming through your link.'
  return `Anyone with a reviewer link can read and comment. ${caution}`
}

function ShareDialog({ space, onClose }: { space: OpenSpace; onClose(): void }): VNode {
  useStore(space)
  const [url, setUrl] = useState('')
  const { run, failure } = useAction()
  const [maintain, setMaintain] = useState<typeof import('./maintain.tsx')>()
  // While the server is away these parts are left out, as nothing in them would work.
  useLayoutEffect(() => void (space.isMaintainer && import('./maintain.tsx').then(setMaintain, () => {})), [])
  useLayoutEffect(() => void (space.ended && onClose()), [space.ended])
  // After any revocation the reviewer link is hidden, because it may be the one that was revoked.
  useLayoutEffect(() => setUrl(''), [space.links.filter(({ revokedAt }) => revokedAt).length])
  if (space.summary.frozenAt && space.isMaintainer) {
    return (
      <Dialog title={`Share this ${noun}`} onClose={onClose}>
        <p>The server's owner has frozen this {noun}. Until they unfreeze it, no link can be made or revoked.</p>
      </Dialog>
    )
  }
  return (
    <Dialog title={`Share this ${noun}`} onClose={onClose}>
      <p>{whatALinkAllows(space)}</p>
      {url ? (
        <CopyField label="Reviewer link" value={url} copyAtOnce />
      ) : (
        <div>
          <button type="button" class="primary" onClick={() => run(async () => setUrl(await reviewerLink(space)))}>
            Copy reviewer link
          </button>
        </div>
      )}
      {failure}
      {maintain && <maintain.Links space={space} />}
      {maintain && !space.link.isSession && <maintain.Announce space={space} />}
      {!space.link.isSession && (
        <section class="stack divided">
          <h3>Keep the review</h3>
          <p class="hint">
            One Markdown file with every revision, thread and verdict, and no key. Unsharing the Plan deletes its
            review.
          </p>
          <div class="row">
            <ArchiveButton space={space} />
          </div>
        </section>
      )}
      {maintain && <maintain.Lifecycle space={space} />}
    </Dialog>
  )
}
