import type { Scope } from '../../protocol/plans/link.ts'
import type { Queryable } from '../connection.ts'
import type { Statement } from './transaction.ts'

export interface LinkRow {
  id: string
  spaceId: string
  scope: Scope
  capabilityHash: string
  labelCiphertext: string | null
  createdAt: Date
  revokedAt: Date | null
}

export function insertLink(tx: Queryable, row: LinkRow): Statement {
  return tx`
    insert into links (id, space_id, scope, capability_hash, label_ciphertext, created_at)
    values (${row.id}, ${row.spaceId}, ${row.scope}, ${row.capabilityHash}, ${row.labelCiphertext}, ${row.createdAt})`
}

export async function listLinks(sql: Queryable, spaceId: string): Promise<LinkRow[]> {
  return sql<LinkRow[]>`select * from links where space_id = ${spaceId} order by created_at, scope desc, id`
}

export function revokedAmong(tx: Queryable, ids: string[]): Statement<{ id: string }> {
  return tx`select id from links where id = any(${ids}::uuid[]) and revoked_at is not null`
}

export function markLinkRevoked(tx: Queryable, id: string, at: Date): Statement {
  return tx`update links set revoked_at = ${at} where id = ${id}`
}
