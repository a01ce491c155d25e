import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

/** A search field, and a test of whether it finds something by any of these names. */
export function useSearch(label: string): [VNode, (...names: string[]) => boolean] {
  const [text, setText] = useState('')
  const field = (
    <input
      type="search"
      class="grow search"
      aria-label={label}
      placeholder={label}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  )
  return [field, (...names) => names.some((name) => name.toLowerCase().includes(text.trim().toLowerCase()))]
}
