// Compares the staged spaces with the server's, in the temporary table `comparisons`, which has a row for each.

import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Transaction } from '../connection.ts'

export type ImportOutcome =
  | 'added'
  /** Imported before, and since then written only on the old server. */
  | 'updated'
  /** The file has nothing newer than what was imported. */
  | 'present'
  /** Imported before, and since then written on both servers. */
  | 'diverged'
  | 'deleted'
  | 'expired'

/** How a space in the file stands to the server. "Newer" and "changed" mean since its last import. */
export interface ImportComparison {
  isHere: boolean
  wasDeletedHere: boolean
  wasChangedHere: boolean
  isNewerInFile: boolean
  hasExpired: boolean
}

export async function compareSpaces(tx: Transaction, now: Date): Promise<void> {
  // The spaces are locked in id order, as by every writer, and before the comparison, so that no write slips in between.
  await tx`
    select from spaces where id in (
      select old.id from old_shared_spaces old join imported_spaces imported on imported.space_id = old.id
      where old.updated_at > imported.updated_at
    ) order by id for no key update`
  await tx`
    create temporary table comparisons on commit drop as
    select old.id, old.plan_id, old.latest_revision, old.created_at, old.updated_at,
      case when old.status = 'closed' then coalesce(old.closed_at, old.updated_at) end as closed_at,
      case when old.expires_at > ${now} then old.expires_at end as retained_until,
      coalesce(here.version, 0) + 1 as version,
      coalesce(comments.count, 0) as comment_count,
      ${rowBytes}::bigint * (1 + coalesce(links.count, 0) + revisions.count + coalesce(comments.count, 0))
        + octet_length(old.plan_id) + coalesce(links.bytes, 0) + revisions.bytes + coalesce(comments.bytes, 0)
        as stored_bytes,
      coalesce(here.stored_bytes, 0) as bytes_before,
      coalesce(here.latest_revision, 0) as revisions_before,
      (revisions.count, revisions.last) is not distinct from (old.latest_revision, old.latest_revision) as is_whole,
      here.id is not null as is_here,
      exists (select from decisions where subject = old.id::text and kind = 'space_deleted') as was_deleted_here,
      coalesce(here.updated_at <> imported.updated_at or here.frozen_at is not null
        or here.latest_revision > old.latest_revision, false) as was_changed_here,
      coalesce(old.updated_at > imported.updated_at, false) as is_newer_in_file,
      coalesce(old.expires_at <= ${now}, false) as has_expired,
      null::text as outcome
    from old_shared_spaces old
    left join spaces here using (id)
    left join imported_spaces imported on imported.space_id = old.id
    left join (
      select space_id, count(*), max(revision) as last, sum(payload_ciphertext) as bytes
      from old_space_revisions group by space_id
    ) revisions on revisions.space_id = old.id
    left join (
      select space_id, count(*), sum(octet_length(ciphertext)) as bytes from old_space_comments group by space_id
    ) comments on comments.space_id = old.id
    left join (
      select space_id, count(*), sum(octet_length(capability_hash)) as bytes from old_space_capabilities group by space_id
    ) links on links.space_id = old.id`
}

/** Asks once for each distinct comparison, so that memory does not grow with the number of spaces. */
export async function assignOutcomes(
  tx: Transaction,
  outcomeOf: (space: ImportComparison) => ImportOutcome,
): Promise<void> {
  const facts = tx`is_here, was_deleted_here, was_changed_here, is_newer_in_file, has_expired`
  for (const { key, ...space } of await tx<(ImportComparison & { key: string })[]>`
    select ${facts}, (${facts})::text as key from comparisons group by ${facts}`) {
    await tx`update comparisons set outcome = ${outcomeOf(space)} where (${facts})::text = ${key}`
  }
  await tx`analyze comparisons`
}

/** Finds a space that is to be written and lacks a revision. */
export async function findIncomplete(tx: Transaction): Promise<{ id: string; latestRevision: number } | undefined> {
  const [space] = await tx<{ id: string; latestRevision: number }[]>`
    select id, latest_revision from comparisons where outcome in ('added', 'updated') and not is_whole limit 1`
  return space
}

export type Quotas = Record<'maxRevisionsPerSpace' | 'maxCommentsPerSpace' | 'maxSpaceBytes', number>

export interface OutcomeCounts {
  spaces: Record<'added' | 'updated' | 'present', number>
  /** The ids of the spaces that were left as they are, or left out. */
  skipped: Record<'diverged' | 'deleted' | 'expired', string[]>
  /** Imported from this database before, and since then deleted there. */
  noLongerInFile: string[]
  /** These four count the spaces that were added or updated. */
  withExpiry: number
  withoutExpiry: number
  pastExpiry: number
  atQuota: number
}

export async function countOutcomes(tx: Transaction, origin: string, quotas: Quotas): Promise<OutcomeCounts> {
  const count = (outcome: ImportOutcome) => tx`(select count(*) from comparisons where outcome = ${outcome})`
  const ids = (outcome: ImportOutcome) => tx`array(select id from comparisons where outcome = ${outcome} order by id)`
  const [counts] = await tx<[OutcomeCounts]>`
    select
      json_build_object('added', ${count('added')}, 'updated', ${count('updated')}, 'present', ${count('present')}) as spaces,
      json_build_object('diverged', ${ids('diverged')}, 'deleted', ${ids('deleted')}, 'expired', ${ids('expired')}) as skipped,
      to_json(array(
        select space_id from imported_spaces where origin = ${origin} except select id from comparisons order by 1
      )) as no_longer_in_file,
      count(retained_until) as with_expiry,
      count(*) - count(retained_until) as without_expiry,
      count(*) filter (where has_expired) as past_expiry,
      count(*) filter (
        where latest_revision >= ${quotas.maxRevisionsPerSpace}::bigint or comment_count >= ${quotas.maxCommentsPerSpace}
          or stored_bytes >= ${quotas.maxSpaceBytes}
      ) as at_quota
    from comparisons where outcome in ('added', 'updated')`
  return counts
}
