// What /metrics and `doctor` read. Nothing here writes, or reads a row of usage.
import type { Queryable } from '../connection.ts'

export interface Sizes {
  databaseBytes: number
  planBytes: number
  spaces: number
  usageRows: number
  lastRowAt: Date | null
}

export async function readSizes(sql: Queryable): Promise<Sizes> {
  const [sizes] = await sql<[Sizes]>`
    select pg_database_size(current_database()) as database_bytes, (select bytes from plan_storage) as plan_bytes,
      (select count(*) from spaces) as spaces,
      coalesce(sum(rows), 0)::bigint as usage_rows, max(recorded_through) as last_row_at
    from projects`
  return sizes
}

export interface ExportBacklog {
  destinationId: string
  /** Pending or on their way. */
  items: number
  oldestAt: Date | null
  /** Those with uploads that no sidecar has turned into items yet. */
  projectsBehind: number
}

/** It goes by the index of due entries, so what has been delivered costs nothing. */
export async function readBacklogs(sql: Queryable): Promise<ExportBacklog[]> {
  return sql`
    select id as destination_id, waiting.*, (
      select count(*) from export_approvals join projects on projects.id = project_id
      where destination_id = destinations.id
        and queued_through_block < (select max(id) from usage_blocks where generation = projects.generation)
    ) as projects_behind
    from destinations, lateral (
      select coalesce(sum(size), 0) as items, min(queued_at) as oldest_at from export_outbox
      where target_id = destinations.target_id and state in ('pending', 'sending') and due_at is not null
    ) as waiting`
}

export interface PostgresState {
  version: string
  isReadOnly: boolean
  /** Those of fsync, synchronous_commit, full_page_writes and autovacuum that are off. */
  switchedOff: string[]
}

export async function readPostgresState(sql: Queryable): Promise<PostgresState> {
  const [state] = await sql<[PostgresState]>`
    select split_part(current_setting('server_version'), ' ', 1) as version,
      current_setting('transaction_read_only')::boolean as is_read_only,
      array(
        select name from unnest(array['fsync', 'synchronous_commit', 'full_page_writes', 'autovacuum']) as name
        where current_setting(name) = 'off'
      ) as switched_off`
  return state
}

/** The address, if there is one, that at least three devices lately called from, and none from any other. */
export async function findSharedAddress(sql: Queryable, now: Date): Promise<string | undefined> {
  const [shared] = await sql<{ address: string }[]>`
    select min(address) as address from device_addresses join devices on devices.id = device_id
    where trusted_until > ${now} and not is_local having count(distinct address) = 1 and count(*) >= 3`
  return shared?.address
}
