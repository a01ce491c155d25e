import { sql as raw } from 'drizzle-orm'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Transaction } from '../connection.ts'
import { findDecisions, type Recorded } from '../decisions.ts'
import { type SpaceRow, saveSpaces } from '../plans/spaces.ts'
import { chargeStorage } from '../plans/storage.ts'
import { copyTable, type ImportSource } from './copy.ts'
import { revisionNumber, text, time, uuid } from './values.ts'

export interface Merged {
  revisions: number
  comments: number
  replayKeys: number
}

/** Writes the spaces whose outcome is `added` or `updated`. No quota applies: the old server had none. */
export async function merge(tx: Transaction, source: ImportSource, origin: string): Promise<Merged> {
  const taken = tx`(select * from comparisons where outcome in ('added', 'updated')) as taken`
  await tx`
    insert into spaces (
      id, plan_id, latest_revision, version, comment_count, stored_bytes, created_at, updated_at, closed_at, retained_until
    )
    select id, plan_id, latest_revision, version, comment_count, stored_bytes, created_at, updated_at, closed_at, retained_until
    from comparisons where outcome = 'added' order by id`
  await updateSpaces(tx)
  await tx`
    insert into imported_spaces (space_id, origin, updated_at) select id, ${origin}, updated_at from ${taken} order by id
    on conflict (space_id) do update set updated_at = excluded.updated_at`
  await addLinks(tx)
  const revisions = await addRevisions(tx, source)
  const comments = await tx`
    insert into comments (id, space_id, revision, ciphertext, resolved, version, created_at, updated_at)
    select old.id, space_id, revision, ciphertext, resolved, version, old.created_at, old.updated_at
    from old_space_comments old join ${taken} on taken.id = space_id
    where outcome = 'added' or not exists (select from comments here where here.id = old.id and here.space_id = old.space_id)`
  const replayKeys = await addReplayKeys(tx)
  const [{ bytes }] = await tx<[{ bytes: number }]>`
    select coalesce(sum(stored_bytes - bytes_before), 0)::bigint as bytes from ${taken}`
  await chargeStorage(tx, bytes + replayKeys * rowBytes, Number.MAX_SAFE_INTEGER)
  return { revisions, comments: comments.count, replayKeys }
}

async function updateSpaces(tx: Transaction): Promise<void> {
  await saveSpaces(tx, await tx<SpaceRow[]>`select * from comparisons where outcome = 'updated'`)
  await tx`
    update comments here set resolved = old.resolved, updated_at = old.updated_at, version = comparisons.version
    from old_space_comments old join comparisons on comparisons.id = old.space_id
    where outcome = 'updated' and here.id = old.id and here.space_id = old.space_id and here.updated_at <> old.updated_at`
}

async function addRevisions(tx: Transaction, source: ImportSource): Promise<number> {
  const [{ count }] = await tx<[{ count: number }]>`
    select coalesce(sum(latest_revision - revisions_before), 0) as count from comparisons where outcome in ('added', 'updated')`
  if (count === 0) return 0
  // New spaces are not listed, so that a first import holds nothing in memory for each.
  const [{ lastSkipped }] = await tx<[{ lastSkipped: Record<string, number> | null }]>`
    select json_object_agg(space_id, case when outcome = 'updated' then revisions_before else last end) as last_skipped
    from (select space_id, max(revision) as last from old_space_revisions group by space_id) old
    left join comparisons on comparisons.id = space_id where outcome is distinct from 'added'`
  await copyTable(tx, source, {
    from: 'space_revisions',
    to: 'revisions',
    columns: { space_id: uuid, revision: revisionNumber, payload_ciphertext: text, created_at: time },
    only: (row) => Number(row.revision) > (lastSkipped?.[String(row.space_id).toLowerCase()] ?? 0),
  })
  return count
}

/** A key is taken even if its space is not, so that a late retry is told that the space is gone. */
async function addReplayKeys(tx: Transaction): Promise<number> {
  // An earlier import may have taken a key, and left its space out as expired.
  await tx`
    update share_attempts here set space_id = old.space_id
    from old_share_attempts old join comparisons on comparisons.id = old.space_id
    where outcome = 'added' and here.id = old.id and here.space_id is null`
  const added = await tx`
    insert into share_attempts (id, space_id)
    select old.id, spaces.id from old_share_attempts old left join spaces on spaces.id = old.space_id
    on conflict do nothing`
  return added.count
}

/** Only new spaces get links. A link's id is the same at every import, so that the decision record can name it. */
async function addLinks(tx: Transaction): Promise<void> {
  await tx`
    insert into links (id, space_id, scope, capability_hash, created_at)
    select left(encode(sha256((space_id || scope)::bytea), 'hex'), 32)::uuid, space_id, scope, capability_hash, old.created_at
    from old_space_capabilities old join comparisons on comparisons.id = space_id where outcome = 'added'`
}

/** Finds what the decision record has about the added spaces, their links and their comments. */
export function decisionsAboutAdded(tx: Transaction): Promise<Recorded[]> {
  return findDecisions(
    tx,
    raw`subject in (
      select part.id::text from (
        select id, id as space_id from comparisons
        union all select id, space_id from links
        union all select id, space_id from old_space_comments
      ) as part join comparisons on comparisons.id = space_id where outcome = 'added'
    )`,
  )
}
