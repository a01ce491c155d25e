import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { randomId } from '../../protocol/encryption.ts'
import { Failure } from '../../protocol/errors.ts'
import { createSpace } from '../../protocol/plans/client.ts'
import { formatLink, type Scope } from '../../protocol/plans/link.ts'
import { type PreparedSpace, prepareSpace } from '../../protocol/plans/new-space.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { send } from '../ui/transport.ts'
import { useAction } from '../ui/use-action.tsx'
import { useDocumentEvent } from '../ui/use-document-event.ts'

// Far above what a server takes by default, and below what would freeze a text box.
const maxFileBytes = 20 * 1024 * 1024

export function ShareForm({ server }: { server: string }): VNode {
  const [text, setText] = useState('')
  const [fileName, setFileName] = useState('')
  const [days, setDays] = useState(0)
  const [links, setLinks] = useState<Record<Scope, string>>()
  // Sent again as it was, a request whose reply was lost makes no second space.
  const attempt = useRef<{ text: string; days: number; prepared: PreparedSpace }>(null)
  const picker = useRef<HTMLInputElement>(null)
  const { run, isBusy, failure } = useAction()

  const read = (file: File | undefined): Promise<void> =>
    run(async () => {
      if (!file) return
      if (file.size > maxFileBytes) throw new Failure('too_large', `${file.name} is over 20 MiB: too large for a Plan.`)
      const { decodePlanFile } = await import('../../protocol/plans/plan-file.ts')
      const { preface, body } = decodePlanFile(new Uint8Array(await file.arrayBuffer()), file.name)
      setText(preface + body)
      setFileName(file.name)
      setLinks(undefined)
    })
  useDocumentEvent('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault())
  useDocumentEvent('drop', (event) => {
    const file = event.dataTransfer?.files[0]
    if (file) event.preventDefault()
    void read(file)
  })

  const share = async (): Promise<void> => {
    if (attempt.current?.text !== text || attempt.current.days !== days) {
      const { parsePlanFile, toPayload } = await import('../../protocol/plans/plan-file.ts')
      const payload = toPayload(parsePlanFile(text, fileName || 'The text'), randomId(), fileName.replace(/\.\w+$/, ''))
      const expiry = days ? new Date(Date.now() + days * dayMs).toISOString() : undefined
      attempt.current = { text, days, prepared: await prepareSpace(payload, expiry) }
    }
    const { key, requestId, request, reviewerCapability, maintainerCapability } = attempt.current.prepared
    const { spaceId } = await createSpace(send, server, requestId, request)
    attempt.current = null
    setLinks({
      reviewer: formatLink({ server, spaceId, key, capability: reviewerCapability }, 'reviewer'),
      maintainer: formatLink({ server, spaceId, key, capability: maintainerCapability }, 'maintainer'),
    })
  }

  if (links) {
    return (
      <section class="card stack">
        <h2>Your Plan is shared</h2>
        <CopyField label="Reviewer link, to send" value={links.reviewer} />
        <CopyField label="Maintainer link, to keep" value={links.maintainer} />
        <p class="hint">
          Save the maintainer link now: the server cannot give it back. It can revoke links, close and delete, and with{' '}
          <code>planhouse pull LINK --out plan.md</code> it can push revisions.
        </p>
        {failure}
        <div class="row">
          <a class="button primary" href={links.maintainer} target="_blank" rel="noopener">
            Open as maintainer
          </a>
          <button type="button" onClick={() => location.reload()}>
            Share another
          </button>
        </div>
      </section>
    )
  }
  return (
    <form
      class="card stack"
      onSubmit={(event) => {
        event.preventDefault()
        void run(share)
      }}
    >
      <label class="field">
        Paste Markdown, or drop a file anywhere on this page
        <textarea
          rows={10}
          dir="auto"
          spellcheck={false}
          placeholder="# My Plan"
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
      </label>
      {failure}
      <div class="row">
        <input ref={picker} type="file" hidden onChange={({ currentTarget }) => read(currentTarget.files?.[0])} />
        <button type="button" onClick={() => picker.current?.click()}>
          Choose a file
        </button>
        <select aria-label="Expiry" value={days} onChange={({ currentTarget }) => setDays(Number(currentTarget.value))}>
          <option value={0}>No fixed expiry</option>
          <option value={1}>Delete after a day</option>
          <option value={7}>Delete after 7 days</option>
          <option value={30}>Delete after 30 days</option>
        </select>
        <span class="grow" />
        <button type="submit" class="primary" aria-busy={isBusy}>
          Encrypt and share
        </button>
      </div>
    </form>
  )
}
