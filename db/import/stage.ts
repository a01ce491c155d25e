// Copies the tables of RunWield's Plan Server into temporary ones, named with `old_` in front.
import { Failure } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'
import { copyTable, type ImportSource } from './copy.ts'
import { damaged } from './sqlite-file.ts'
import { commentId, oneOf, optional, revisionNumber, sizeOfText, text, time, uuid, type ValueKind } from './values.ts'

const tables: Record<string, Record<string, ValueKind>> = {
  shared_spaces: {
    id: uuid,
    plan_id: text,
    status: oneOf('text', 'open', 'closed'),
    latest_revision: revisionNumber,
    created_at: time,
    updated_at: time,
    closed_at: optional(time),
    expires_at: optional(time),
  },
  space_capabilities: {
    space_id: uuid,
    scope: oneOf('text', 'reviewer', 'maintainer'),
    capability_hash: text,
    created_at: time,
  },
  // Their ciphertext is most of a database, so it is written only once, when the spaces to take are known.
  space_revisions: { space_id: uuid, revision: revisionNumber, payload_ciphertext: sizeOfText },
  space_comments: {
    id: commentId,
    space_id: uuid,
    revision: revisionNumber,
    ciphertext: text,
    resolved: oneOf('boolean', '0', '1'),
    created_at: time,
    updated_at: time,
  },
  share_attempts: { id: uuid, space_id: optional(uuid) },
}

interface FileIdentity {
  schema: number
  /** Identifies the database, in every copy and later state of it. */
  origin: string
}

export async function stage(tx: Transaction, source: ImportSource): Promise<FileIdentity> {
  const present = source.sqlite.all("select name from sqlite_schema where type = 'table'").map((table) => table.name)
  const identity = identify(source, present)
  for (const [table, columns] of Object.entries(tables)) {
    const definitions = Object.entries(columns).map(([column, { type }]) => `${column} ${type}`)
    await tx.unsafe(`create temporary table old_${table} (${definitions}) on commit drop`)
    if (present.includes(table)) await copyTable(tx, source, { from: table, to: `old_${table}`, columns })
    else if (table !== 'share_attempts' || identity.schema > 2) throw damaged(source.name, `it has no table ${table}`)
    await tx.unsafe(`analyze old_${table} (${Object.keys(columns).filter((column) => columns[column] !== text)})`)
  }
  return identity
}

function identify({ sqlite, name }: ImportSource, present: unknown[]): FileIdentity {
  const isPlanServers = ['schema_migrations', 'shared_spaces'].every((table) => present.includes(table))
  const found = isPlanServers
    ? sqlite.get('select max(version) as schema, min(applied_at) as origin from schema_migrations')
    : null
  if (!found?.schema) {
    throw new Failure(
      'other_database',
      `${name} is a SQLite database, but not one of RunWield's Plan Server. If it is a copy, copy its -wal file too.`,
    )
  }
  const schema = Number(found.schema)
  if (schema === 2 || schema === 3) return { schema, origin: String(found.origin) }
  const advice = schema < 2 ? "Start RunWield's server on it once, which upgrades it." : 'Upgrade Planhouse.'
  throw new Failure('unknown_schema', `${name} has schema ${schema}, and this version reads 2 and 3. ${advice}`)
}
