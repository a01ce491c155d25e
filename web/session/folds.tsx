import type { ComponentChildren, VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'

interface FoldProps {
  summary: ComponentChildren
  /** The fold opens each time that this becomes another truthy value. */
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
const contextLength = 2000

interface ClampProps {
  text: string
  /** An offset that must be shown. What has been shown stays, or the page would jump. */
  reach?: number
  children(text: string): VNode
}

/** Shows a long text in steps. */
export function Clamp({ text, reach = 0, children }: ClampProps): VNode {
  const [asked, setAsked] = useState(shownLength)
  const shown = useRef(0)
  shown.current = Math.max(shown.current, asked)
  // Each step doubles the text, so that going from match to match seldom lays it out again.
  while (shown.current < Math.min(reach + contextLength, text.length)) shown.current *= 2
  const end = shown.current
  return (
    <>
      {children(text.slice(0, end))}
      {end < text.length && (
        <button type="button" onClick={() => setAsked(end * 5)}>
          Show more ({(text.length - end).toLocaleString()} characters left)
        </button>
      )}
    </>
  )
}
