import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { randomId } from '../../protocol/encryption.ts'
import { Failure } from '../../protocol/errors.ts'
import { createSpace } from '../../protocol/plans/client.ts'
import { type PreparedSpace, prepareSpace } from '../../protocol/plans/new-space.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { loadModule, send } from '../ui/transport.ts'
import { useAction } from '../ui/use-action.tsx'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { keepPlan } from './kept-plans.tsx'

// This is far above what a server takes by default, and below what would freeze a text box.
const maxFileBytes = 20 * 1024 * 1024

export function ShareForm({ server, onShared }: { server: string; onShared(): void }): VNode {
  const [text, setText] = useState('')
  const [fileName, setFileName] = useState('')
  const [days, setDays] = useState(0)
  // A request whose reply was lost is sent again unchanged, so that it cannot make a second space.
  const attempt = useRef<{ text: string; days: number; title: string; prepared: PreparedSpace }>(null)
  const picker = useRef<HTMLInputElement>(null)
  const { run, isBusy, failure } = useAction()

  const read = (file: File | undefined): Promise<void> =>
    run(async () => {
      if (!file) return
      if (file.size > maxFileBytes) throw new Failure('too_large', `${file.name} is over 20 MiB: too large for a Plan.`)
      const { decodePlanFile } = await loadModule(() => import('../../protocol/plans/plan-file.ts'))
      const { preface, body } = decodePlanFile(new Uint8Array(await file.arrayBuffer()), file.name)
      setText(preface + body)
      setFileName(file.name)
    })
  const choose = (input: HTMLInputElement): void => {
    void read(input.files?.[0])
    // Otherwise choosing the same file again would raise no event.
    input.value = ''
  }
  useDocumentEvent('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault())
  useDocumentEvent('drop', (event) => {
    const file = event.dataTransfer?.files[0]
    if (file) event.preventDefault()
    void read(file)
  })

  const share = async (): Promise<void> => {
    if (attempt.current?.text !== text || attempt.current.days !== days) {
      const [{ parsePlanFile }, { toPayload }] = await Promise.all([
        loadModule(() => import('../../protocol/plans/plan-file.ts')),
        loadModule(() => import('../../protocol/plans/choose-title.ts')),
      ])
      const payload = toPayload(parsePlanFile(text, fileName || 'The text'), randomId(), fileName.replace(/\.\w+$/, ''))
      const expiry = days ? new Date(Date.now() + days * dayMs).toISOString() : undefined
      attempt.current = { text, days, title: payload.title, prepared: await prepareSpace(payload, expiry) }
    }
    const { title, prepared } = attempt.current
    const { key, requestId, request, reviewerCapability, maintainerCapability } = prepared
    const { spaceId } = await createSpace(send, server, requestId, request)
    attempt.current = null
    const link = { server, spaceId, key, capability: maintainerCapability }
    keepPlan({ title, sharedAt: new Date().toISOString(), link, reviewerCapability })
    setText('')
    setFileName('')
    onShared()
  }

  // The file's name titles a Plan that has no heading, so it must not outlast the file's text.
  const forgetNameIfReplaced = ({ value, selectionStart, selectionEnd }: HTMLTextAreaElement): void => {
    if (!(value.slice(0, selectionStart) + value.slice(selectionEnd)).trim()) setFileName('')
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
          onBeforeInput={({ currentTarget }) => forgetNameIfReplaced(currentTarget)}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
      </label>
      {failure}
      <div class="row">
        <input ref={picker} type="file" hidden onChange={({ currentTarget }) => choose(currentTarget)} />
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
