import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'

interface FoldProps {
  summary: ComponentChildren
  /** Opens it each time that this becomes another value that is truthy. */
  openFor?: unknown
  children(): ComponentChildren
}

/** Draws its content only while it is open. */
export function Fold({ summary, openFor, children }: FoldProps): VNode {
  const [state, setState] = useState<{ isOpen: boolean; seen?: unknown }>({ isOpen: false })
  const isOpen = state.isOpen || (Boolean(openFor) && openFor !== state.seen)
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setState({ isOpen: currentTarget.open, seen: openFor })}>
      <summary>{summary}</summary>
      {isOpen && children()}
    </details>
  )
}

// Laying out megabytes of output would freeze the page.
const shownLength = 20_000

interface ClampProps {
  text: string
  /** Shows enough of the text to reach this. */
  pattern?: RegExp
  children(text: string): VNode
}

export function Clamp({ text, pattern, children }: ClampProps): VNode {
  const [length, setLength] = useState(shownLength)
  const end = Math.max(length, pattern && text.length > length ? text.search(pattern) + 2000 : 0)
  return (
    <>
      {children(text.slice(0, end))}
      {end < text.length && (
        <button type="button" onClick={() => setLength(end * 5)}>
          Show more ({(text.length - end).toLocaleString()} characters left)
        </button>
      )}
    </>
  )
}
