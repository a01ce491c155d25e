import { useLayoutEffect, useRef } from 'preact/hooks'
import { elementBeingRead, holdScroll, savedPlace, useSavedPlace } from '../ui/scroll.ts'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import type { Reader, ScrollTarget } from './reader.ts'
import { reveal } from './reveal.ts'

interface SessionPlace {
  /** The item that the address named. Another link to the Session reloads the page too, and must not resume. */
  linkedId: string | undefined
  target: ScrollTarget | undefined
}

const linkedId = (): string | undefined => /[#&;]item=([\w-]+)/.exec(location.hash)?.[1]

/** Scrolls the page: to the linked message or where it was before a reload, to each later target, and to the end. */
export function usePlace(reader: Reader): void {
  const { target } = reader
  const followedId = useRef(linkedId())
  const isDrawn = (reader.indexOf.get(target?.id ?? '') ?? Number.NaN) < reader.shownCount
  useLayoutEffect(() => {
    const element = isDrawn && document.querySelector<HTMLElement>(`[data-item="${target?.id}"]`)
    if (element && target) reveal(element, target)
  }, [target, isDrawn])

  useLayoutEffect(() => {
    const followLink = (): void => {
      followedId.current = linkedId()
      if (followedId.current) reader.goTo({ id: followedId.current })
    }
    const saved = savedPlace<SessionPlace>()
    if (!saved || saved.linkedId !== linkedId()) followLink()
    else if (saved.target) reader.goTo(saved.target)
    // A shared Session, whose address holds a key, reloads instead.
    if (!location.hash.includes('key=')) addEventListener('hashchange', followLink)
  }, [])

  useSavedPlace((): SessionPlace => {
    const element = elementBeingRead('[data-item]')
    const here = element && {
      id: element.dataset.item ?? '',
      top: element.getBoundingClientRect().top,
      isFolded: !element.querySelector('details[open]'),
    }
    const isOnItsWay = target && !isDrawn && !reader.isComplete
    return { linkedId: followedId.current, target: isOnItsWay ? target : here }
  })

  // The browser would stop at the height that the page had when the key was pressed.
  useDocumentEvent('keydown', (event) => {
    const isEnd = event.key === 'End' || (event.metaKey && event.key === 'ArrowDown')
    if (!isEnd || event.shiftKey || (event.target as Element).closest('input, textarea, dialog, aside')) return
    event.preventDefault()
    holdScroll(() => document.documentElement.scrollHeight)
  })
}
