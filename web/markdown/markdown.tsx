import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { parseDocument } from '../../protocol/review/document.ts'
import { colourCode } from './colour-code.ts'
import { renderTop } from './render.ts'

interface MarkdownProps {
  text: string
  hasColouredCode?: boolean
  'data-text'?: number
}

/** A short text, such as a comment. */
export function Markdown({ text, hasColouredCode, ...attributes }: MarkdownProps): VNode {
  const holder = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    holder.current?.replaceChildren()
    for (const node of parseDocument(text).root.children) holder.current?.append(renderTop(node))
    return hasColouredCode && holder.current?.querySelector('pre') ? colourCode(holder.current) : undefined
  }, [text, hasColouredCode])
  return <div ref={holder} class="markdown short" {...attributes} />
}
