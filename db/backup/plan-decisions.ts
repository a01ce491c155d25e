// The part of decisions.ts that is about Plan spaces.
import type { Transaction } from '../connection.ts'
import { deleteSpaces } from '../plans/spaces.ts'
import { chargeStorage } from '../plans/storage.ts'

export interface KeptOfPlans {
  deletedSpaces: number
  deletedComments: number
  editedComments: number
  revokedLinks: number
}

export const rememberedOfPlans = {
  deleted_spaces: 'id from deleted_spaces',
  spaces: 'id, version, updated_at, closed_at, retained_until from spaces',
  maintainers: `id, space_id, scope, capability_hash, label_ciphertext, created_at from links
    where scope = 'maintainer' and revoked_at is null`,
  // The id tells the kind. A comment's earlier texts give way to `ciphertext`, and a deletion is later than any text.
  decisions: `id, case when ciphertext is null then 'infinity' else edited_at end as at, ciphertext from comments
    where ciphertext is null or edited_at is not null
    union all select id, revoked_at, null from links where revoked_at is not null
    union all select id, frozen_at, null from spaces where frozen_at is not null
    union all select id, at, null from absent_decisions`,
}

/** `rowBytes` is what a row is charged beside its text. */
export async function keepPlanDecisions(tx: Transaction, rowBytes: number): Promise<KeptOfPlans> {
  await tx`
    insert into absent_decisions select id, at from former_decisions as former
    where not exists (select from comments where id = former.id) and not exists (select from links where id = former.id)
      and not exists (select from spaces where id = former.id)
    on conflict do nothing`
  const deletedSpaces = await keepDeletedSpaces(tx)
  await keepSpaceStates(tx)
  return { deletedSpaces, ...(await keepCommentTexts(tx)), revokedLinks: await keepLinks(tx, rowBytes) }
}

async function keepDeletedSpaces(tx: Transaction): Promise<number> {
  const spaces = await tx<{ id: string }[]>`select id from spaces join former_deleted_spaces using (id)`
  const ids = spaces.map(({ id }) => id)
  await deleteSpaces(tx, ids, new Date())
  await tx`insert into deleted_spaces (id) select id from former_deleted_spaces on conflict do nothing`
  return ids.length
}

async function keepSpaceStates(tx: Transaction): Promise<void> {
  await tx`update spaces set frozen_at = at, retained_until = null from former_decisions as former where former.id = spaces.id`
  // Later writes had lengthened a space's term, and the old one may have run out by now.
  await tx`
    update spaces set
      closed_at = coalesce(spaces.closed_at, case when former.updated_at > spaces.updated_at then former.closed_at end),
      retained_until = case when frozen_at is null and former.retained_until is not null
        then greatest(former.retained_until, spaces.retained_until) end
    from former_spaces as former where former.id = spaces.id`
}

/** An edit may have taken a secret out, so the text from before it stays gone as a deleted one does. */
async function keepCommentTexts(tx: Transaction): Promise<Pick<KeptOfPlans, 'deletedComments' | 'editedComments'>> {
  const [{ deletedComments, editedComments, bytes }] = await tx<
    [{ deletedComments: number; editedComments: number; bytes: number }]
  >`
    with stale as (
      select id, space_id, at, former.ciphertext, (former.ciphertext is null)::int as deleted,
        octet_length(comments.ciphertext) - coalesce(octet_length(former.ciphertext), 0) as freed
      from comments join former_decisions as former using (id)
      where comments.ciphertext is not null and coalesce(edited_at, '-infinity') < at
    ), replaced as (
      update comments set
        ciphertext = stale.ciphertext, edited_at = case when deleted = 0 then at end,
        updated_at = greatest(updated_at, case when deleted = 0 then at end)
      from stale where comments.id = stale.id
    ), lightened as (
      update spaces set comment_count = comment_count - deleted, stored_bytes = stored_bytes - freed
      from (select space_id, sum(deleted) as deleted, sum(freed) as freed from stale group by 1) as gone
      where id = space_id
    )
    select count(*) filter (where deleted = 1) as deleted_comments, count(*) filter (where deleted = 0) as edited_comments,
      coalesce(sum(freed), 0) as bytes
    from stale`
  await chargeStorage(tx, -bytes, Number.MAX_SAFE_INTEGER)
  return { deletedComments, editedComments }
}

/** Nobody can give a space a maintainer link once it has none. So those that replaced the revoked ones stay too. */
async function keepLinks(tx: Transaction, rowBytes: number): Promise<number> {
  const revoked = await tx`
    update links set revoked_at = at from former_decisions as former where former.id = links.id and revoked_at is null`
  const [{ bytes }] = await tx<[{ bytes: number }]>`
    with added as (
      insert into links (id, space_id, scope, capability_hash, label_ciphertext, created_at)
      select former.* from former_maintainers as former join spaces on spaces.id = space_id
      where not exists (select from links where space_id = spaces.id and scope = 'maintainer' and revoked_at is null)
      on conflict do nothing
      returning space_id, ${rowBytes}::int + octet_length(concat(capability_hash, label_ciphertext)) as bytes
    ), charged as (
      update spaces set stored_bytes = stored_bytes + bytes
      from (select space_id, sum(bytes) as bytes from added group by 1) as grown where id = space_id
    )
    select coalesce(sum(bytes), 0) as bytes from added`
  await chargeStorage(tx, bytes, Number.MAX_SAFE_INTEGER)
  return revoked.count
}
