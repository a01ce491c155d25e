// The parts of the Share dialog that only a maintainer sees.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { LabelledLink } from '../../protocol/plans/labelled-links.ts'
import { formatLink, type Scope, scopeNames } from '../../protocol/plans/link.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { confirmAction } from '../ui/dialog.tsx'
import { Time } from '../ui/time.tsx'
import { useAction } from '../ui/use-action.tsx'
import { makeLink } from './make-link.ts'
import { noun } from './noun.ts'
import type { OpenSpace } from './open-space.ts'

export { Announce } from './announce.tsx'

const noRecall = 'What was already read or copied cannot be recalled.'

export function Links({ space }: { space: OpenSpace }): VNode {
  const [made, setMade] = useState<{ id: string; label: string; url: string }>()
  const { run, failure } = useAction()
  const add = (event: SubmitEvent): void => {
    event.preventDefault()
    const form = event.currentTarget as HTMLFormElement
    const fields = new FormData(form)
    const [label, scope] = [String(fields.get('label')).trim(), fields.get('scope') as Scope]
    void run(async () => {
      const { id, capability } = await makeLink(space, label, scope)
      const url = formatLink({ ...space.link, capability }, scope)
      setMade({
        id,
        label: `${scopeNames[scope]} link for ${label}, shown only now`,
        url,
      })
      form.reset()
    })
  }
  const revoke = async ({ id, label }: LabelledLink): Promise<void> => {
    const own = id === space.linkId ? 'It is the link that you are using. ' : ''
    const consequence = `${own}It stops working at once, and other links go on working. ${noRecall}`
    if (!(await confirmAction(`Revoke “${label}”?`, consequence, 'Revoke link'))) return
    await run(() => space.change((client) => client.revokeLink(id)))
    if (made?.id === id) setMade(undefined)
  }
  return (
    <section class="stack divided">
      <h3>A link for each person</h3>
      <form class="row" onSubmit={add}>
        <input
          class="grow"
          name="label"
          aria-label="Who the link is for"
          placeholder="Who is it for?"
          required
          pattern=".*\S.*"
          maxLength={80}
        />
        <select name="scope" aria-label="Role">
          <option value="reviewer">Reviewer</option>
          <option value="maintainer">Maintainer</option>
          <option value="readonly">Read-only</option>
        </select>
        <button type="submit">Make link</button>
      </form>
      {made && <CopyField label={made.label} value={made.url} />}
      {failure}
      <ul class="links">
        {space.links.map((link) => (
          <li key={link.id} class="row">
            <span class="grow">
              <bdi>{link.label}</bdi>
              <br />
              <span class="hint">
                {link.scope}
                {link.id === space.linkId && ', yours'} · <Time iso={link.createdAt} />
              </span>
            </span>
            {link.revokedAt ? (
              <span class="badge">Revoked</span>
            ) : (
              <button type="button" class="quiet" aria-label={`Revoke ${link.label}`} onClick={() => revoke(link)}>
                Revoke
              </button>
            )}
          </li>
        ))}
      </ul>
      <p class="hint">
        Labels are encrypted, and every reviewer sees them. Revoking a link ends its access. {noRecall}
      </p>
    </section>
  )
}

export function Lifecycle({ space }: { space: OpenSpace }): VNode {
  const { run, failure } = useAction()
  const toggle = (): Promise<void> =>
    run(() => space.change((client) => (space.isOpen ? client.close() : client.reopen())))
  const remove = async (): Promise<void> => {
    const consequence = `Every revision, comment and link goes from the server, for good. ${noRecall}`
    if (await confirmAction(`Delete this ${noun}?`, consequence, 'Delete for good')) {
      await run(() => space.change((client) => client.delete()))
    }
  }
  return (
    <section class="stack divided">
      <h3>End the review</h3>
      <p class="hint">A closed {noun} stays readable, and takes no more comments or revisions.</p>
      {failure}
      <div class="row">
        <button type="button" onClick={toggle}>
          {space.isOpen ? 'Close review' : 'Reopen review'}
        </button>
        <button type="button" class="danger" onClick={remove}>
          Delete {noun}
        </button>
      </div>
    </section>
  )
}
