import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { lastWhere } from '../../../protocol/binary-search.ts'
import { Outline, outlineColumn, readingLine } from '../../space/outline.tsx'
import { beginsAbove } from '../../ui/scroll.ts'
import { useDocumentEvent } from '../../ui/use-document-event.ts'
import { goTo } from './go-to.ts'
import type { TextMap } from './text-map.ts'

export function PlanOutline({ map }: { map: TextMap }): VNode {
  const headings = useMemo(() => map.document.headings.filter(({ level, text }) => level <= 3 && text), [map])
  const [current, setCurrent] = useState(0)
  useDocumentEvent('scroll', () => {
    const isReached = ({ block }: { block: number }): boolean => beginsAbove(map.blocks[block], readingLine)
    if (outlineColumn.matches) setCurrent(Math.max(0, lastWhere(headings, isReached)))
  })
  return <Outline entries={headings} current={current} onPick={({ block }) => goTo(map.blocks[block], 'start')} />
}
