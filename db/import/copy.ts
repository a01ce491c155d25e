import { pipeline } from 'node:stream/promises'
import type { Database } from 'node-sqlite3-wasm'
import type { Transaction } from '../connection.ts'
import { damaged } from './sqlite-file.ts'
import type { ValueKind } from './values.ts'

const chunkLength = 256 * 1024

export interface ImportSource {
  sqlite: Database
  /** The file's name, as the user gave it. */
  name: string
  signal: AbortSignal | undefined
}

interface TableCopy {
  /** A table in SQLite. */
  from: string
  /** A table in PostgreSQL, with columns of the same names. */
  to: string
  columns: Record<string, ValueKind>
  only?(row: Record<string, unknown>): boolean
}

export async function copyTable(tx: Transaction, source: ImportSource, copy: TableCopy): Promise<void> {
  const sink = await tx.unsafe(`copy ${copy.to} (${Object.keys(copy.columns)}) from stdin`).writable()
  await pipeline(copyText(source, copy), sink, { signal: source.signal })
}

function* copyText({ sqlite, name }: ImportSource, { from, columns, only }: TableCopy): Generator<string | Buffer> {
  const kinds = Object.entries(columns)
  const selected = kinds.map(([column, kind]) => `${kind.select?.(column) ?? column} as ${column}`)
  const statement = sqlite.prepare(`select ${selected} from ${from}`)
  try {
    let chunk = ''
    for (const row of statement.iterate()) {
      if (only && !only(row)) continue
      let separator = ''
      for (const [column, kind] of kinds) {
        const field = kind.toField(row[column])
        if (field === undefined) {
          const space = String(row.space_id ?? row.id).slice(0, 60)
          throw damaged(name, `${from}.${column} is not ${kind.expected} in the space ${space}`)
        }
        chunk += separator
        separator = '\t'
        if (typeof field === 'string') chunk += field
        else {
          yield* [chunk, field]
          chunk = ''
        }
      }
      chunk += '\n'
      if (chunk.length < chunkLength) continue
      yield chunk
      chunk = ''
    }
    if (chunk) yield chunk
  } finally {
    statement.finalize()
  }
}
