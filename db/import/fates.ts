// Decides what becomes of each staged space, in the temporary table `fates`.
import type { Transaction } from '../connection.ts'
import { damaged } from './sqlite-file.ts'

export type Fate =
  | 'added'
  /** Imported before, and since then written only on the old server. */
  | 'updated'
  /** The file has nothing newer than what was imported. */
  | 'present'
  /** Imported before, and since then written on both servers. */
  | 'diverged'
  | 'deleted'
  | 'expired'

export interface Terms {
  now: Date
  /** Whether a space whose expiry has passed is taken, without that expiry. */
  keepExpired: boolean
  /** What a row is charged beside its text. */
  rowBytes: number
}

export async function decideFates(tx: Transaction, name: string, { now, keepExpired, rowBytes }: Terms): Promise<void> {
  // In id order, as every writer locks them, and before the verdict, so that no write slips in between.
  await tx`
    select from spaces where id in (
      select old.id from old_shared_spaces old join imported_spaces imported on imported.space_id = old.id
      where old.updated_at > imported.updated_at
    ) order by id for no key update`
  await tx`
    create temporary table fates on commit drop as
    select old.id, old.plan_id, old.latest_revision, old.created_at, old.updated_at,
      case when old.status = 'closed' then coalesce(old.closed_at, old.updated_at) end as closed_at,
      case when old.expires_at > ${now} then old.expires_at end as retained_until,
      old.expires_at <= ${now} as had_expired,
      coalesce(here.version, 0) + 1 as version,
      coalesce(comments.count, 0) as comment_count,
      ${rowBytes}::bigint * (1 + coalesce(links.count, 0) + revisions.count + coalesce(comments.count, 0))
        + octet_length(old.plan_id) + coalesce(links.bytes, 0) + revisions.bytes + coalesce(comments.bytes, 0)
        as stored_bytes,
      coalesce(here.stored_bytes, 0) as bytes_before,
      coalesce(here.latest_revision, 0) as revisions_before,
      (revisions.count, revisions.last) is not distinct from (old.latest_revision, old.latest_revision) as is_whole,
      case
        when gone.id is not null then 'deleted'
        when here.id is not null and old.updated_at <= coalesce(imported.updated_at, 'infinity') then 'present'
        when old.expires_at <= ${now} and not ${keepExpired} then 'expired'
        when here.id is null then 'added'
        when here.updated_at = imported.updated_at and here.frozen_at is null
          and here.latest_revision <= old.latest_revision then 'updated'
        else 'diverged'
      end as fate
    from old_shared_spaces old
    left join spaces here using (id)
    left join deleted_spaces gone using (id)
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
  await tx`analyze fates`
  const [broken] =
    await tx`select id, latest_revision from fates where fate in ('added', 'updated') and not is_whole limit 1`
  if (broken) throw damaged(name, `the revisions of the space ${broken.id} are not 1 to ${broken.latestRevision}`)
}
