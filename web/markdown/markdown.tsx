import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { parseDocument } from '../../protocol/review/document.ts'
import { renderTop } from './render.ts'

/** A short text, such as a comment. */
export function Markdown({ text }: { text: string }): VNode {
  const holder = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    holder.current?.replaceChildren()
    for (const node of parseDocument(text).root.children) holder.current?.append(renderTop(node))
  }, [text])
  return <div ref={holder} class="markdown short" />
}
