import { pipeline } from 'node:stream/promises'
import type { Transaction } from '../connection.ts'
import type { usageRevisions } from '../schema/usage.ts'

/** `eventId` is spelled as in a row, without hyphens. */
export type RequestRevision = typeof usageRevisions.$inferSelect

/** Finds every stored revision of these transcript rows, the oldest first. A later one can be in another Project. */
export function findRevisions(tx: Transaction, eventIds: string[]): Promise<RequestRevision[]> {
  // The offset keeps the planner to one index lookup for each id, even while it takes the table for tiny.
  return tx`
    select given.id as event_id, revision, generation, block
    from unnest(string_to_array(${eventIds.join()}, ',')) as given (id), lateral (
      select revision, generation, block from usage_revisions where event_id = given.id::uuid offset 0
    ) as stored
    order by revision`
}

/** Fails if another transaction has added one of them meanwhile. */
export async function addRevisions(tx: Transaction, revisions: RequestRevision[]): Promise<void> {
  const lines = revisions.map(
    ({ eventId, revision, generation, block }) => `${eventId}\t${revision}\t${generation}\t${block}`,
  )
  const copy = tx`copy usage_revisions (event_id, revision, generation, block) from stdin`
  await pipeline([lines.join('\n')], await copy.writable())
}
