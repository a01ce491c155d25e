import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { maxCommentLength, maxNameLength } from '../../protocol/review/comment.ts'
import type { Subject } from '../../protocol/review/compose.ts'
import type { Draft } from '../space/drafts.ts'
import { useStore } from '../space/store.ts'
import type { Visit } from '../space/visit.tsx'
import { visitor } from '../space/visitor.tsx'
import { post } from '../space/write.ts'
import { confirmAction } from '../ui/dialog.tsx'
import { useAction } from '../ui/use-action.tsx'
import { VerifiedName } from '../ui/verified-name.tsx'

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
  const [asksName, setAsksName] = useState(!identity.hasOwnName)
  const { run, isBusy, failure } = useAction()
  const { person } = visitor
  useStore(visitor)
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
    // The list that holds this draft is on screen only after the render.
    queueMicrotask(() => {
      form.current?.querySelector('textarea')?.focus({ preventScroll: true })
      form.current?.scrollIntoView({ block: 'nearest' })
    })
  })

  const submit = (event: Event): void => {
    event.preventDefault()
    void run(async () => {
      const fault = faultOf(draft, identity.signature)
      if (fault) throw new Error(fault)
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
      // Otherwise the same keystroke would close the dialog that it opens.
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
              drafts.update(draft, { subject: { ...subject, suggestion: { ...suggestion, replacement: value } } })
            }
          />
        </label>
      )}
      <label class="field">
        {suggestion || verdict || subject.stillOpen ? `${title} (optional)` : title}
        <textarea
          dir="auto"
          readOnly={isBusy}
          value={draft.text}
          onInput={({ currentTarget }) => drafts.update(draft, { text: currentTarget.value })}
        />
      </label>
      {verdict && !person && visitor.hasProvider && (
        <p class="hint">A verdict counts for a merge only if you sign in first. Your draft is kept.</p>
      )}
      {asksName && !person && (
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
          {visit.space.comments.has(draft.editOf ?? '') ? 'Save' : action}
        </button>
        <button type="button" disabled={isBusy} onClick={cancel}>
          Cancel
        </button>
        {person && <VerifiedName name={person.name} />}
        {!asksName && !person && (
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

/** Why a draft cannot be posted as it is. */
function faultOf({ text, subject }: Draft, name: string): string | undefined {
  const { suggestion, verdict, stillOpen, originalText } = subject
  const length = Math.max(text.trim().length, suggestion?.replacement.length ?? 0)
  if (length > maxCommentLength) {
    const [typed, limit] = [length, maxCommentLength].map((count) => count.toLocaleString('en'))
    return `This has ${typed} characters, and a comment can have ${limit}. Shorten it, or post it in parts.`
  }
  if (!name.trim()) return 'Add your name, so that the author knows who wrote this.'
  if (!text.trim() && !suggestion && !verdict && !stillOpen) return 'Write something first.'
  if (suggestion && suggestion.replacement === (suggestion.source ?? originalText)) {
    return 'Change the text to suggest something, or empty the box to suggest deleting it.'
  }
  return undefined
}

function wording({ verdict, suggestion, stillOpen, replyTo }: Subject): [label: string, action: string] {
  if (verdict) return ['Note', verdict.decision === 'approve' ? 'Post approval' : 'Post request']
  if (suggestion) return ['Why', 'Post suggestion']
  if (stillOpen) return ['Note', 'Post as still open']
  return replyTo ? ['Your reply', 'Post reply'] : ['Your comment', 'Post comment']
}
