import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { formatLink, parseLink } from '../../protocol/plans/link.ts'
import { useAction } from '../ui/use-action.tsx'
import { noun } from './noun.ts'

/** Opens a pasted link. */
export function LinkBox(): VNode {
  const input = useRef<HTMLTextAreaElement>(null)
  const { run, failure } = useAction()
  const open = (event: Event): void => {
    event.preventDefault()
    void run(async () => {
      // Mail clients break a long link across lines, and quote each.
      const text = input.current?.value.replace(/\s*\n[\s>]*/g, '') ?? ''
      location.href = formatLink(parseLink(text), text.includes('role=maintainer') ? 'maintainer' : 'reviewer')
    })
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) open(event)
  }
  return (
    <form class="stack" onSubmit={open}>
      <label class="field">
        The whole link
        <textarea ref={input} rows={3} required spellcheck={false} autocomplete="off" onKeyDown={onKeyDown} />
      </label>
      {failure}
      <div>
        <button type="submit" class="primary">
          Open the {noun}
        </button>
      </div>
    </form>
  )
}
