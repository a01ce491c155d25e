// What was revoked, deleted or cleared stays so when a backup from before is restored over the database.
// db/exporters/kept-terms.ts does the same for destinations.

import { cancelProjectExports } from '../../db/exporters/consent.ts'
import type { Transaction } from '../connection.ts'
import { deleteSpaces } from '../plans/spaces.ts'
import { releaseStorage } from '../plans/storage.ts'
import { discardLedger } from '../usage/clear.ts'

/** What the backup had, and what stays ended all the same. */
export interface Kept {
  deletedSpaces: number
  deletedComments: number
  revokedLinks: number
  revokedDevices: number
  removedPeople: number
  clearedProjects: number
}

// Each becomes a temporary table, so memory does not grow with them. Columns are named: the schema may be newer.
const remembered = {
  keys: 'name, secret from keys',
  deleted_spaces: 'id from deleted_spaces',
  spaces: 'id, version, frozen_at, retained_until from spaces',
  links: 'id, revoked_at from links where revoked_at is not null',
  comments: 'id from comments where ciphertext is null',
  people: 'id, name, created_at, removed_at from people',
  devices: 'id, person_id, name, is_local, connected_at, last_seen_at, revoked_at, is_waiting from devices',
  projects: 'id, person_id, name, is_renamed, created_at, cleared_at from projects where cleared_at is not null',
  histories: 'hash, project_id from histories',
  audit_entries: 'id, at, position, action, subject, channel, name, address from audit_entries',
}

/** Before the database's tables are dropped. */
export async function rememberDecisions(tx: Transaction): Promise<void> {
  for (const [name, query] of Object.entries(remembered)) {
    await tx.unsafe(`create temporary table former_${name} on commit drop as select ${query}`)
    await tx.unsafe(`analyze former_${name}`)
  }
}

/** Whether the former database and the backup agree on this key, or both lack it. */
export async function sharesKey(tx: Transaction, name: string): Promise<boolean> {
  const same = await tx`
    select where (select secret from keys where name = ${name})
      is not distinct from (select secret from former_keys where name = ${name})`
  return same.length > 0
}

export async function keepDecisions(tx: Transaction): Promise<Kept> {
  const kept = {
    ...(await keepDeletions(tx)),
    revokedLinks: await keepLinksAndFreezes(tx),
    ...(await keepTeam(tx)),
    clearedProjects: await keepClears(tx),
  }
  await tx`
    insert into audit_entries (id, at, position, action, subject, channel, name, address)
    select * from former_audit_entries on conflict do nothing`
  return kept
}

async function keepDeletions(tx: Transaction): Promise<Pick<Kept, 'deletedSpaces' | 'deletedComments'>> {
  const spaces = await tx<{ id: string }[]>`select id from spaces join former_deleted_spaces using (id)`
  const ids = spaces.map(({ id }) => id)
  await releaseStorage(tx, await deleteSpaces(tx, ids))
  await tx`insert into deleted_spaces (id) select id from former_deleted_spaces on conflict do nothing`
  const [comments] = await tx<[{ count: number; bytes: number }]>`
    with live as (
      select id, space_id, octet_length(ciphertext) as bytes from comments join former_comments using (id)
      where ciphertext is not null
    ), emptied as (
      update comments set ciphertext = null from live where comments.id = live.id
    ), lightened as (
      update spaces set comment_count = comment_count - count, stored_bytes = stored_bytes - bytes
      from (select space_id, count(*), sum(bytes) as bytes from live group by 1) as gone where id = space_id
    )
    select count(*), coalesce(sum(bytes), 0) as bytes from live`
  await releaseStorage(tx, comments.bytes)
  return { deletedSpaces: ids.length, deletedComments: comments.count }
}

async function keepLinksAndFreezes(tx: Transaction): Promise<number> {
  // Later writes had lengthened a space's term, and the old one may have run out by now.
  await tx`
    update spaces set
      frozen_at = coalesce(former.frozen_at, spaces.frozen_at),
      retained_until = case when coalesce(former.frozen_at, spaces.frozen_at) is null and former.retained_until is not null
        then greatest(former.retained_until, spaces.retained_until) end
    from former_spaces as former where former.id = spaces.id`
  const revoked = await tx`
    update links set revoked_at = former.revoked_at
    from former_links as former where former.id = links.id and links.revoked_at is null`
  return revoked.count
}

/** Those who joined after the backup stay too, so that their collectors can send everything again. */
async function keepTeam(tx: Transaction): Promise<Pick<Kept, 'revokedDevices' | 'removedPeople'>> {
  const removed = await tx`
    update people set removed_at = former.removed_at from former_people as former
    where former.id = people.id and people.removed_at is null and former.removed_at is not null`
  await tx`
    insert into people (id, name, created_at, removed_at)
    select id, name || case when removed_at is null and exists (
      select from people where lower(name) = lower(former.name) and removed_at is null
    ) then ' (' || left(id::text, 8) || ')' else '' end, created_at, removed_at
    from former_people as former on conflict (id) do nothing`
  const revoked = await tx`
    update devices set revoked_at = coalesce(
      (select revoked_at from former_devices where id = devices.id), (select removed_at from people where id = person_id)
    ) where revoked_at is null and (
      id in (select id from former_devices where revoked_at is not null)
      or person_id in (select id from people where removed_at is not null)
    )`
  await tx`
    insert into devices (id, person_id, name, is_local, connected_at, last_seen_at, revoked_at)
    select former.id, person_id, former.name, is_local, connected_at, last_seen_at, coalesce(revoked_at, removed_at)
    from former_devices as former join people on people.id = person_id on conflict do nothing`
  return { revokedDevices: revoked.count, removedPeople: removed.count }
}

/** An upload drops rows from before its Project's clear. So a Project that the backup lacks is put back, empty. */
async function keepClears(tx: Transaction): Promise<number> {
  const cleared = await tx<{ id: string; clearedAt: Date }[]>`
    select id, former.cleared_at from former_projects as former join projects using (id)
    where former.cleared_at > coalesce(projects.cleared_at, '-infinity')`
  for (const { id, clearedAt } of cleared) {
    await discardLedger(tx, id, clearedAt)
    await cancelProjectExports(tx, id)
  }
  await tx`
    insert into projects (id, person_id, name, is_renamed, created_at, cleared_at)
    select * from former_projects on conflict do nothing`
  await tx`
    insert into histories (hash, project_id)
    select * from former_histories where project_id in (select id from former_projects) on conflict do nothing`
  return cleared.length
}
