import { useEffect, useMemo, useState } from 'preact/hooks'
import { belongsOn, type Thread } from '../../../protocol/review/threads.ts'
import type { OpenRevision } from '../space/revisions.ts'
import type { Visit } from '../space/visit.ts'
import { type PlacedThread, usePlacedThreads } from './use-placed-threads.ts'

interface Listed {
  threads: PlacedThread[]
  counts: { open: number; resolved: number }
  /** True until the text has been painted once, which placing and listing the threads must not hold up. */
  isPending: boolean
}

const none: Thread[] = []

/** The open or the resolved threads of a revision. One that is being written in stays, whoever resolves it. */
export function useListedThreads({ space, drafts }: Visit, revision: OpenRevision, showsResolved: boolean): Listed {
  const { listed, counts } = useMemo(() => {
    const here = space.threads.filter((thread) => belongsOn(thread, revision.number))
    const resolved = here.filter(({ first }) => first.resolved).length
    const isWrittenIn = ({ id }: Thread): boolean => drafts.all.some(({ threadId }) => threadId === id)
    return {
      listed: here.filter((thread) => thread.first.resolved === showsResolved || isWrittenIn(thread)),
      counts: { open: here.length - resolved, resolved },
    }
  }, [space.threads, drafts.all, revision, showsResolved])
  const [isPending, setPending] = useState(true)
  useEffect(() => setPending(false), [])
  return { threads: usePlacedThreads(space, revision, isPending ? none : listed), counts, isPending }
}
