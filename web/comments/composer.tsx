import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Subject } from '../../protocol/review/compose.ts'
import type { Draft } from '../space/drafts.ts'
import { useStore } from '../space/store.ts'
import type { Visit } from '../space/visit.tsx'
import { post } from '../space/write.ts'
import { confirmAction } from '../ui/dialog.tsx'
import { useAction } from '../ui/use-action.tsx'
import { maxCommentLength, maxNameLength } from './comment-view.tsx'

interface ComposerProps {
  visit: Visit
  draft: Draft
  /** `threadId` is set if the draft was posted. */
  onDone(threadId?: string): void
}

export function Composer({ visit, draft, onDone }: ComposerProps): VNode {
  const { identity, drafts } = visit
  const { subject } = draft
  const { suggestion, verdict } = subject
  const form = useRef<HTMLFormElement>(null)
  const [asksName, setAsksName] = useState(!identity.name.trim())
  const { run, isBusy, failure } = useAction()
  useStore(identity)
  useStore(drafts)

  // A draft moves when its thread is deleted. Without the focus, the next letters typed would be shortcuts.
  useLayoutEffect(() => {
    const element = form.current
    return () => {
      if (element?.contains(document.activeElement)) drafts.focused = { id: draft.id }
    }
  }, [])
  useLayoutEffect(() => {
    if (drafts.focused?.id !== draft.id) return
    drafts.focused = undefined
    // Once the list that holds it is on screen.
    queueMicrotask(() => {
      form.current?.querySelector('textarea')?.focus({ preventScroll: true })
      form.current?.scrollIntoView({ block: 'nearest' })
    })
  })

  const submit = (event: Event): void => {
    event.preventDefault()
    void run(async () => {
      if (!identity.name.trim()) throw new Error('Add your name, so that the author knows who wrote this.')
      if (!draft.text.trim() && !suggestion && !verdict && !subject.stillOpen) throw new Error('Write something first.')
      if (draft.subject.suggestion && draft.subject.suggestion.replacement === subject.originalText) {
        throw new Error('Change the text to suggest something, or empty the box to suggest deleting it.')
      }
      onDone(await post(visit, draft))
    })
  }
  const cancel = async (): Promise<void> => {
    const isEmpty = drafts.isUntouched(draft) || (!draft.text.trim() && !suggestion)
    if (!isEmpty && !(await confirmAction('Discard this draft?', 'What you typed will be lost.', 'Discard'))) return
    drafts.remove(draft)
    onDone()
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing) return
    if (event.key === 'Enter' && (event.metaKey || event.ctrlKey)) submit(event)
    if (event.key === 'Escape') {
      // Or the same keystroke would close the question that it opens.
      event.preventDefault()
      void cancel()
    }
  }

  const [title, action] = wording(subject)
  return (
    <form ref={form} class="composer stack" onSubmit={submit} onKeyDown={onKeyDown}>
      {suggestion && (
        <label class="field">
          Replace it with
          <textarea
            dir="auto"
            readOnly={isBusy}
            value={suggestion.replacement}
            onInput={({ currentTarget: { value } }) =>
              drafts.update(draft, { subject: { ...subject, suggestion: { replacement: value } } })
            }
          />
        </label>
      )}
      <label class="field">
        {suggestion || verdict || subject.stillOpen ? `${title} (optional)` : title}
        <textarea
          dir="auto"
          maxLength={maxCommentLength}
          readOnly={isBusy}
          value={draft.text}
          onInput={({ currentTarget }) => drafts.update(draft, { text: currentTarget.value })}
        />
      </label>
      {asksName && (
        <label class="field">
          Your name
          <input
            autocomplete="name"
            dir="auto"
            maxLength={maxNameLength}
            value={identity.name}
            onInput={({ currentTarget }) => identity.rename(currentTarget.value)}
          />
        </label>
      )}
      {failure}
      <div class="row">
        <button type="submit" class="primary" aria-busy={isBusy}>
          {draft.editOf ? 'Save' : action}
        </button>
        <button type="button" disabled={isBusy} onClick={cancel}>
          Cancel
        </button>
        {!asksName && (
          <button type="button" class="quiet signature" title="Change your name" onClick={() => setAsksName(true)}>
            <span>
              as <bdi>{identity.name}</bdi>
            </span>
          </button>
        )}
      </div>
    </form>
  )
}

function wording({ verdict, suggestion, stillOpen, replyTo }: Subject): [label: string, action: string] {
  if (verdict) return ['Note', verdict.decision === 'approve' ? 'Post approval' : 'Post request']
  if (suggestion) return ['Why', 'Post suggestion']
  if (stillOpen) return ['Note', 'Post as still open']
  return replyTo ? ['Your reply', 'Post reply'] : ['Your comment', 'Post comment']
}
