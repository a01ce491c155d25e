import type { Queryable } from '../connection.ts'
import type { Statement } from './transaction.ts'

export interface RevisionRow {
  spaceId: string
  revision: number
  createdAt: Date
  payloadCiphertext: string
}

export function insertRevision(tx: Queryable, row: RevisionRow): Statement {
  return tx`
    insert into revisions (space_id, revision, payload_ciphertext, created_at)
    values (${row.spaceId}, ${row.revision}, ${row.payloadCiphertext}, ${row.createdAt})`
}

export async function findRevision(sql: Queryable, spaceId: string, number: number): Promise<RevisionRow | undefined> {
  return (await sql<RevisionRow[]>`select * from revisions where space_id = ${spaceId} and revision = ${number}`)[0]
}
