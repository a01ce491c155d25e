import type { Scope } from '../../protocol/plans/link.ts'
import type { Queryable, Transaction } from '../connection.ts'

export interface LinkRow {
  id: string
  spaceId: string
  scope: Scope
  capabilityHash: string
  labelCiphertext: string | null
  createdAt: Date
  revokedAt: Date | null
}

export async function insertLink(tx: Transaction, row: LinkRow): Promise<void> {
  await tx`
    insert into links (id, space_id, scope, capability_hash, label_ciphertext, created_at)
    values (${row.id}, ${row.spaceId}, ${row.scope}, ${row.capabilityHash}, ${row.labelCiphertext}, ${row.createdAt})`
}

export async function listLinks(sql: Queryable, spaceId: string): Promise<LinkRow[]> {
  return sql<LinkRow[]>`select * from links where space_id = ${spaceId} order by created_at, scope desc, id`
}

export async function revokedAmong(tx: Transaction, ids: string[]): Promise<string[]> {
  const rows = await tx<
    { id: string }[]
  >`select id from links where id = any(${ids}::uuid[]) and revoked_at is not null`
  return rows.map(({ id }) => id)
}

export async function markLinkRevoked(tx: Transaction, id: string, at: Date): Promise<void> {
  await tx`update links set revoked_at = ${at} where id = ${id}`
}
