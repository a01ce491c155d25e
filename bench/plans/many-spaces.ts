import type { Sql } from '../../db/connection.ts'
import { type BenchSpace, ciphertext } from './spaces.ts'

/** In SQL, because over HTTP it would take longer than the measuring. A space's capability is its id. */
export async function insertSpaces(sql: Sql, count: number): Promise<BenchSpace[]> {
  const rows = await sql<{ id: string }[]>`
    insert into spaces (id, plan_id, latest_revision, version, comment_count, stored_bytes, created_at, updated_at)
    select gen_random_uuid(), gen_random_uuid(), 1, 1, 0, 3000, now(), now() from generate_series(1, ${count}::int)
    returning id`
  await sql`
    insert into revisions (space_id, revision, payload_ciphertext, created_at)
    select id, 1, ${ciphertext(1000)}, created_at from spaces`
  await sql`
    insert into links (id, space_id, scope, capability_hash, created_at)
    select gen_random_uuid(), id, scope,
      'sha256:' || translate(encode(sha256((id::text || suffix)::bytea), 'base64'), '+/=', '-_'), created_at
    from spaces, (values ('maintainer', ''), ('reviewer', '-')) as link (scope, suffix)`
  await sql`update plan_storage set bytes = (select sum(stored_bytes) from spaces)`
  return rows
    .map(({ id }) => ({ path: `/api/spaces/${id}`, capability: id }))
    .sort((a, b) => (a.path < b.path ? -1 : 1))
}
