// Writes a database as RunWield's Plan Server would have left it.
import { randomBytes, randomUUID } from 'node:crypto'
import sqlite, { type Database, type JSValue, type Statement } from 'node-sqlite3-wasm'
import { secretHash } from '../../protocol/hashes.ts'

export const longAgo = '2026-08-01T10:00:00.123Z'

export interface OldSpace {
  id: string
  planId: string
  reviewer: string
  maintainer: string
  replayKey: string
  /** Of its first revision. */
  payloadCiphertext: string
}

type Row = Record<string, JSValue>

const noise = (bytes: number): string => randomBytes(bytes).toString('base64url')

/** Until `close`, all that it writes is only in the `-wal` file. */
export class OldDatabase {
  readonly path: string
  readonly sql: Database
  readonly #schema: number
  /** A bench inserts a million rows. */
  readonly #prepared = new Map<string, Statement>()

  constructor(path: string, schema = 3) {
    this.path = path
    this.#schema = schema
    this.sql = new sqlite.Database(path)
    const owned = 'space_id text not null references shared_spaces on delete cascade'
    this.sql.exec(`
      pragma locking_mode = exclusive; pragma journal_mode = wal; pragma wal_autocheckpoint = 0;
      pragma synchronous = off; pragma foreign_keys = on;
      create table if not exists schema_migrations (version integer primary key, applied_at text);
      create table if not exists shared_spaces (
        id text primary key, plan_id text, status text, latest_revision integer, created_at text, updated_at text,
        closed_at text, expires_at text
      );
      create table if not exists space_capabilities (
        ${owned}, scope text, capability_hash text, created_at text, primary key (space_id, scope)
      );
      create table if not exists space_revisions (
        ${owned}, revision integer, payload_ciphertext text, created_at text, primary key (space_id, revision)
      );
      create table if not exists space_comments (
        id text primary key, ${owned}, revision integer, ciphertext text, resolved integer, created_at text, updated_at text
      )`)
    if (schema > 2) {
      this.sql.exec(`create table if not exists share_attempts (
        id text primary key, space_id text unique references shared_spaces on delete set null
      )`)
    }
    this.sql.run('insert or ignore into schema_migrations values (?, ?)', [schema, new Date().toISOString()])
  }

  share(columns: Row = {}, payloadCiphertext = noise(60)): OldSpace {
    const [id, planId] = [String(columns.id ?? randomUUID()), randomUUID()]
    const space = { id, planId, reviewer: noise(32), maintainer: noise(32), replayKey: randomUUID(), payloadCiphertext }
    const created_at = longAgo
    const usual = { id, plan_id: planId, status: 'open', latest_revision: 1, created_at, updated_at: created_at }
    this.#insert('shared_spaces', { ...usual, ...columns })
    for (const scope of ['reviewer', 'maintainer'] as const) {
      this.#insert('space_capabilities', { space_id: id, scope, capability_hash: secretHash(space[scope]), created_at })
    }
    this.#insert('space_revisions', { space_id: id, revision: 1, payload_ciphertext: payloadCiphertext, created_at })
    if (this.#schema > 2) this.#insert('share_attempts', { id: space.replayKey, space_id: id })
    return space
  }

  push({ id }: OldSpace, at = longAgo, ciphertext = noise(60)): string {
    const { revision = null } = this.#run(
      'update shared_spaces set latest_revision = latest_revision + 1, updated_at = ? where id = ? returning latest_revision as revision',
      [at, id],
    ) as Row
    this.#insert('space_revisions', { space_id: id, revision, payload_ciphertext: ciphertext, created_at: at })
    return ciphertext
  }

  comment({ id }: OldSpace, columns: Row = {}): Row {
    const usual = { id: randomUUID(), space_id: id, revision: 1, ciphertext: noise(300), resolved: 0 }
    const row = { ...usual, created_at: longAgo, updated_at: longAgo, ...columns }
    this.#insert('space_comments', row)
    return row
  }

  /** Moves the `-wal` file's pages into the database. The next write starts that file over. */
  checkpoint(): void {
    this.sql.exec('pragma wal_checkpoint(restart)')
  }

  close(): string {
    for (const statement of this.#prepared.values()) statement.finalize()
    this.sql.close()
    return this.path
  }

  #insert(table: string, row: Row): void {
    const columns = Object.keys(row)
    this.#run(`insert into ${table} (${columns}) values (${columns.map(() => '?')})`, Object.values(row))
  }

  #run(query: string, values: JSValue[]): Row | undefined {
    const statement = this.#prepared.get(query) ?? this.sql.prepare(query)
    this.#prepared.set(query, statement)
    return statement.all(values)[0] as Row | undefined
  }
}
