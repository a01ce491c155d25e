import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { scopeNames } from '../../../protocol/plans/link.ts'
import { type LinkOverview, lastLinkWarning, revocationLimits } from '../../../protocol/team/spaces.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { formatTime } from '../../ui/time.tsx'
import { toast } from '../../ui/toast.ts'
import { call } from '../api.ts'
import { Form, Tick } from '../form.tsx'
import { counted } from '../format.ts'
import { useLoad } from '../use-load.tsx'

export function LinksDialog({ id, onClose }: { id: string; onClose(): void }): VNode {
  const { value, notice } = useLoad(() => call('GET /spaces/:id/links', { id }))
  const live = value?.links.filter((link) => !link.revokedAt)
  return (
    <Dialog title="Links of this space" onClose={onClose}>
      <code>{id}</code>
      {notice}
      {live?.length === 0 && <p>Every link is revoked, so nobody can open it.</p>}
      {live && live.length > 0 && <Revocation id={id} links={live} onClose={onClose} />}
    </Dialog>
  )
}

function Revocation({ id, links, onClose }: { id: string; links: LinkOverview[]; onClose(): void }): VNode {
  const [ticked, setTicked] = useState<string[]>([])
  const isAll = links.every((link) => ticked.includes(link.id))
  const toggle = (linkId: string): void =>
    setTicked(ticked.includes(linkId) ? ticked.filter((other) => other !== linkId) : [...ticked, linkId])
  const revoke = async (): Promise<void> => {
    if (ticked.length === 0) throw new Error('Tick the links to revoke.')
    const { revoked } = await call('POST /spaces/:id/revoke-links', { id, body: { linkIds: isAll ? 'all' : ticked } })
    onClose()
    toast(`Revoked ${counted(revoked, 'link')}.`)
  }
  return (
    <Form action={isAll ? 'Revoke all' : 'Revoke'} isDangerous onSubmit={revoke} onCancel={onClose}>
      <p class="hint">
        Labels are encrypted, so the server cannot say who holds a link. Freeze the space first, or a maintainer can
        make new ones.
      </p>
      <Tick title="Every link" checked={isAll} onChange={() => setTicked(isAll ? [] : links.map((link) => link.id))} />
      <div class="stack link-choices">
        {links.map((link) => (
          <Tick
            key={link.id}
            title={`${scopeNames[link.scope]} link`}
            checked={ticked.includes(link.id)}
            onChange={() => toggle(link.id)}
          >
            Made {link.isOriginal ? 'with the space' : formatTime(link.createdAt)} · {counted(link.comments, 'comment')}
          </Tick>
        ))}
      </div>
      <p class={isAll ? 'notice bad' : 'hint'}>
        {revocationLimits} {isAll && lastLinkWarning}
      </p>
    </Form>
  )
}
