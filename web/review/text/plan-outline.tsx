import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { Outline, useReached } from '../../space/outline.tsx'
import { goTo } from './go-to.ts'
import type { TextMap } from './text-map.ts'

export function PlanOutline({ map }: { map: TextMap }): VNode {
  const headings = useMemo(() => map.document.headings.filter(({ level, text }) => level <= 3 && text), [map])
  const current = useReached(headings.map(({ block }) => map.blocks[block]))
  return <Outline entries={headings} current={current} onPick={({ block }) => goTo(map.blocks[block], 'start')} />
}
