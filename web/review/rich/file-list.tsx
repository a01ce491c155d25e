import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { counted } from '../../../protocol/counted.ts'
import type { PlacedThread } from '../../comments/placed-thread.ts'
import { Outline, useReached } from '../../space/outline.tsx'
import { goTo } from '../text/go-to.ts'
import type { TextMap } from '../text/text-map.ts'

/** The outline of a Plan of several files: each with its threads or changes, and the headings of the one being read. */
export function FileList({ map, threads }: { map: TextMap; threads: PlacedThread[] }): VNode {
  const sections = useMemo(() => [...map.root.querySelectorAll<HTMLElement>('section[data-file]')], [map])
  const current = useReached(sections)

  const entries = sections.flatMap((section, index) => {
    const { file, label } = section.dataset
    const count = threads.filter((placed) => placed.file === file).length
    const text = [file, label, count > 0 && counted(count, 'thread')].filter(Boolean).join(' · ')
    const headings = index === current && !label ? map.document.headings.filter(({ level }) => level === 2) : []
    const below = headings
      .map(({ text, block }) => ({ level: 3, text, element: map.blocks[block] }))
      .filter(({ text, element }) => text && section.contains(element ?? null))
    return [{ level: 1, text, element: section }, ...below]
  })
  const title = counted(sections.length, 'file')
  return <Outline title={title} entries={entries} current={current} onPick={({ element }) => goTo(element, 'start')} />
}
