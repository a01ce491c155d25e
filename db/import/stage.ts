// Copies the tables of RunWield's Plan Server into temporary ones, named with `old_` in front.
import { pipeline } from 'node:stream/promises'
import type { Database } from 'node-sqlite3-wasm'
import { Failure } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'
import { damaged } from './sqlite-file.ts'
import { commentId, type Kind, oneOf, optional, revisionNumber, text, time, uuid } from './values.ts'

const tables: Record<string, Record<string, Kind>> = {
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
  space_revisions: { space_id: uuid, revision: revisionNumber, payload_ciphertext: text, created_at: time },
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

const chunkLength = 256 * 1024

export interface Source {
  schema: number
  /** The same in every copy and later state of one database. */
  origin: string
}

export async function stage(tx: Transaction, sqlite: Database, name: string, signal?: AbortSignal): Promise<Source> {
  const present = sqlite.all("select name from sqlite_schema where type = 'table'").map((table) => table.name)
  const source = identify(sqlite, name, present)
  for (const [table, columns] of Object.entries(tables)) {
    // Ciphertext does not compress, and trying is slow.
    const texts = Object.keys(columns).filter((column) => columns[column] === text)
    const definitions = Object.entries(columns).map(([column, { type }]) => `${column} ${type}`)
    await tx.unsafe(`create temporary table old_${table} (${definitions}) on commit drop`)
    for (const column of texts) await tx.unsafe(`alter table old_${table} alter ${column} set storage external`)
    if (present.includes(table)) {
      const copy = await tx.unsafe(`copy old_${table} from stdin`).writable()
      await pipeline(copyText(sqlite, name, table, columns), copy, { signal })
    } else if (table !== 'share_attempts' || source.schema > 2) throw damaged(name, `it has no table ${table}`)
    await tx.unsafe(`analyze old_${table} (${Object.keys(columns).filter((column) => !texts.includes(column))})`)
  }
  return source
}

function identify(sqlite: Database, name: string, present: unknown[]): Source {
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

function* copyText(sqlite: Database, name: string, table: string, columns: Record<string, Kind>): Generator<string> {
  const kinds = Object.entries(columns)
  const selected = kinds.map(([column, kind]) => (kind === text ? `cast(${column} as blob) as ${column}` : column))
  const statement = sqlite.prepare(`select ${selected} from ${table}`)
  try {
    let chunk = ''
    for (const row of statement.iterate()) {
      const fields = kinds.map(([column, kind]) => {
        const field = kind.toField(row[column])
        if (field !== undefined) return field
        const space = String(row.space_id ?? row.id).slice(0, 60)
        throw damaged(name, `${table}.${column} is not ${kind.expected} in the space ${space}`)
      })
      chunk += `${fields.join('\t')}\n`
      if (chunk.length < chunkLength) continue
      yield chunk
      chunk = ''
    }
    if (chunk) yield chunk
  } finally {
    statement.finalize()
  }
}
