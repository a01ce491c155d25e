import { useRef, useState } from 'preact/hooks'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import { toast } from '../ui/toast.ts'
import type { Comparison } from './compare/comparison.ts'
import { noteCaughtUp, noteReading } from './last-read.ts'
import type { OpenRevision, Revisions } from './revisions.ts'

/** What is on screen. Only the reader changes it: a new revision is announced, and never replaces the text. */
export interface View {
  revision: OpenRevision
  comparison?: Comparison
  /** An earlier revision that the reader knows, while the changes since then are news to them. */
  lastRead?: number
  /** Shows a revision, with its changes since `base` marked if that is given. */
  show(number: number, base?: number): void
  dismissLastRead(): void
}

export function useView(spaceId: string, revisions: Revisions, first: OpenRevision): View {
  const [shown, setShown] = useState<Omit<View, 'show' | 'dismissLastRead'>>(() => ({
    revision: first,
    lastRead: noteReading(spaceId, first.number),
  }))
  const requests = useRef(0)

  const load = async (number: number, base?: number): Promise<void> => {
    const request = ++requests.current
    const [revision, older, comparing] = await Promise.all([
      revisions.get(number),
      base ? revisions.get(base) : undefined,
      base ? import('./compare/comparison.ts') : undefined,
    ])
    if (request !== requests.current) return
    const comparison = older && comparing?.compareRevisions(older, revision)
    const lastRead = noteReading(spaceId, number)
    const isCaughtUp = base && lastRead && base <= lastRead
    if (isCaughtUp) noteCaughtUp(spaceId, number)
    setShown({ revision, comparison, lastRead: isCaughtUp ? undefined : lastRead })
    // The old offset would be an arbitrary place in the new text.
    scrollTo(0, 0)
  }

  return {
    ...shown,
    show: (number, base) =>
      load(number, base).catch((error) => {
        toast(hasCode(error, 'wrong_key', 'not_a_plan') ? 'That revision cannot be decrypted.' : messageOf(error))
        // Puts the pickers back.
        setShown((old) => ({ ...old }))
      }),
    dismissLastRead() {
      noteCaughtUp(spaceId, shown.revision.number)
      setShown({ ...shown, lastRead: undefined })
    },
  }
}
