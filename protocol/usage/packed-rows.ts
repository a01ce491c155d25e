// Rows as they travel and are stored. Field names are said once, and a text that repeats is not said again: that
// leaves a third of the bytes to parse, and of the texts to check. Packing and unpacking both apply the allow-list.
import { type Kind, time } from './field-kinds.ts'
import { allowedEvent, type Field, kinds, type Row } from './rows.ts'

export interface PackedRows {
  layouts: { v: Row['v']; event: string; fields: string[] }[]
  /** Each is the index of its layout, its line, its `ts`, and then a value or a mark for each of the layout's fields. */
  rows: unknown[][]
}

// No field is ever negative.
const absent = -1
/** The field has the last text that was given for it, in a row of any layout. */
const ditto = -2

const headLength = 3
const maxFields = 100

/** A field, and the last text in it. */
interface Column {
  field: Field
  kind: Kind<unknown>
  last: unknown
}

class Columns {
  readonly #byField = new Map<unknown, Column>()

  /** Undefined for a field that the allow-list does not know. */
  of(name: unknown): Column | undefined {
    if (!this.#byField.has(name) && typeof name === 'string' && Object.hasOwn(kinds, name)) {
      this.#byField.set(name, { field: name as Field, kind: kinds[name as Field], last: undefined })
    }
    return this.#byField.get(name)
  }
}

/** Whether a parsed line is a row at all, of a kind that may leave or of another. */
export function isSound(parsed: unknown): boolean {
  return new RowPacker().add(parsed, 1) !== 'damaged'
}

interface PackingLayout {
  columns: Column[]
  blank: unknown[]
}

export class RowPacker {
  readonly packed: PackedRows = { layouts: [], rows: [] }
  readonly #columns = new Columns()
  readonly #layouts = [1, 2].map(() => new Map<string, PackingLayout>())

  /** Adds what may leave of a parsed journal line. `unknown` is a sound row of a version or event that is not listed. */
  add(parsed: unknown, line: number): 'added' | 'unknown' | 'damaged' {
    if (typeof parsed !== 'object' || parsed === null) return 'damaged'
    const source = parsed as Record<string, unknown>
    const { v, event } = source
    const ts = time(source.ts)
    if (typeof event !== 'string' || !ts) return 'damaged'
    if (v !== 1 && v !== 2) return 'unknown'
    const layout = this.#layouts[v - 1]?.get(event) ?? this.#addLayout(v, event)
    if (!layout) return 'unknown'

    const { columns } = layout
    // A copy has its full length at once, and no holes, which would send JSON.stringify down a slow path.
    const values = layout.blank.slice()
    values[1] = line
    values[2] = ts
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index] as Column
      const value = pack(source[column.field], column)
      // Without an id, a repeat could not be told from new usage. It is the first field, so no other has been touched.
      if (value === absent && column.field === 'eventId') return 'damaged'
      values[headLength + index] = value
    }
    this.packed.rows.push(values)
    return 'added'
  }

  #addLayout(v: Row['v'], given: string): PackingLayout | undefined {
    const allowed = allowedEvent(v, given)
    if (!allowed) return undefined
    const index = this.packed.layouts.push({ v, ...allowed }) - 1
    const columns = allowed.fields.flatMap((field) => this.#columns.of(field) ?? [])
    const layout = { columns, blank: [index, 0, '', ...columns.map(() => absent)] }
    this.#layouts[v - 1]?.set(given, layout)
    return layout
  }
}

function pack(given: unknown, column: Column): unknown {
  if (given === undefined) return absent
  if (given === column.last) return ditto
  const value = column.kind(given)
  if (typeof value === 'string') column.last = value
  return value === undefined ? absent : value
}

export function packRows(rows: Row[]): PackedRows {
  const packer = new RowPacker()
  for (const row of rows) packer.add(row, row.line)
  return packer.packed
}

/** The rows that the allow-list passes. What is in the two arrays can be anything: a bad row is left out. */
export function unpackRows(packed: Record<keyof PackedRows, unknown[]>): Row[] {
  const known = new Columns()
  const layouts = packed.layouts.map((layout) => readLayout(layout, known))
  const rows: Row[] = []
  for (const values of packed.rows) {
    const layout = Array.isArray(values) && typeof values[0] === 'number' ? layouts[values[0]] : undefined
    const row = layout && unpackRow(values as unknown[], layout)
    if (row) rows.push(row)
  }
  return rows
}

interface Layout {
  v: Row['v']
  /** Undefined if it may not leave. Its rows are read all the same, for later ones can repeat their texts. */
  event: string | undefined
  places: { place: number; column: Column; isAllowed: boolean }[]
}

function readLayout(given: unknown, known: Columns): Layout {
  const { v, event, fields } = (given ?? {}) as Record<string, unknown>
  const allowed = (v === 1 || v === 2) && typeof event === 'string' ? allowedEvent(v, event) : undefined
  const places = (Array.isArray(fields) ? fields.slice(0, maxFields) : []).flatMap((field, index) => {
    const column = known.of(field)
    return column ? { place: headLength + index, column, isAllowed: !!allowed?.fields.includes(column.field) } : []
  })
  return { v: v === 1 ? 1 : 2, event: allowed?.event, places }
}

function unpackRow(values: unknown[], { v, event, places }: Layout): Row | undefined {
  const row: Record<string, unknown> = { line: values[1], v, ts: time(values[2]), event }
  for (const { place, column, isAllowed } of places) {
    const given = values[place]
    if (given === absent || given === undefined) continue
    const value = given === ditto ? column.last : column.kind(given)
    if (typeof given === 'string') column.last = value
    if (isAllowed && value !== undefined) row[column.field] = value
  }
  return event && row.ts && Number.isInteger(row.line) && (v === 1 || row.eventId) ? (row as Row) : undefined
}
