import { entryOf } from '../../protocol/maps.ts'
import { fileAt } from '../../protocol/review/document.ts'
import { isMadeIn } from '../../protocol/review/edits.ts'
import { Placer } from '../../protocol/review/placer.ts'
import { setThreadResolved } from '../../protocol/review/set-resolved.ts'
import { editOf } from '../../protocol/review/suggestions.ts'
import { buildThreads } from '../../protocol/review/threads.ts'
import type { FetchedDiscussion } from '../discussion.ts'
import type { Target } from '../target.ts'
import { documentsOf } from './documents.ts'

/**
 * Resolves the open suggestions that the latest revision carries, whether `apply` or an editor made them, and returns
 * their ids. Only revisions since a thread last changed count, so a thread that someone has reopened stays open.
 */
export async function resolveCarried(target: Target, { space, comments }: FetchedDiscussion): Promise<string[]> {
  const documentOf = documentsOf(target)
  const placers = new Map<number, Placer>()
  const resolved: string[] = []
  for (const thread of space.status === 'open' ? buildThreads(comments) : []) {
    const { payload, updatedAt } = thread.first
    if (!payload?.suggestion || thread.first.resolved) continue
    const since = space.revisions.findLast(({ createdAt }) => createdAt <= updatedAt)?.revision ?? 1
    if (since === space.latestRevision) continue
    const [origin, base, latest] = await Promise.all([thread.revision, since, space.latestRevision].map(documentOf))
    if (!base) continue
    const placement = entryOf(placers, since, () => new Placer(base)).place(thread, origin)
    if (placement.kind !== 'placed') continue
    const [edit, file] = [editOf(base, placement.span, payload), fileAt(base, placement.span.start)]
    const later = latest?.files.find(({ path }) => path === file.path)
    if (!edit || !later || !isMadeIn(later.source, file.source, edit)) continue
    await setThreadResolved(target.client, thread, true)
    resolved.push(thread.id)
  }
  return resolved
}
