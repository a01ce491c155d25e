// Rows as they travel and are stored. Field names are said once, and a text that repeats is not said again: that
// leaves a third of the bytes to parse, and of the texts to check. Packing and unpacking both apply the allow-list.
import { ArrayWriter } from './array-writer.ts'
import { type Kind, time } from './field-kinds.ts'
import { fields, type Places, plainRow, type RowView, viewOf } from './row-view.ts'
import { allowedEvent, type Field, kinds, type Row } from './rows.ts'

export interface PackedRows {
  layouts: { v: Row['v']; event: string; fields: string[] }[]
  /** Each is the index of its layout, its line, its `ts`, and then a value or a mark for each of the layout's fields. */
  rows: unknown[][]
}

/** `PackedRows`, with the rows as JSON already. */
export interface WrittenRows {
  layouts: PackedRows['layouts']
  /** The items of the array, in pieces. */
  json: Uint8Array[]
  count: number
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
  /** Its place in `fields`. */
  index: number
  kind: Kind<unknown>
  last: string | undefined
}

const indexOfField = new Map<unknown, number>(fields.map((field, index) => [field, index]))

class Columns {
  readonly #made: Column[] = []

  /** Undefined for a field that the allow-list does not know. */
  of(name: unknown): Column | undefined {
    const index = indexOfField.get(name)
    if (index === undefined) return undefined
    this.#made[index] ??= { field: name as Field, index, kind: kinds[name as Field], last: undefined }
    return this.#made[index]
  }
}

/** Whether a parsed line is a row at all, of a kind that may leave or of another. */
export function isSound(parsed: unknown): boolean {
  return new RowPacker().add(parsed, 1) !== 'damaged'
}

interface PackingLayout {
  columns: Column[]
  /** The row that is being packed. */
  values: unknown[]
}

export class RowPacker {
  readonly #listed: PackedRows['layouts'] = []
  readonly #layouts = [1, 2].map(() => new Map<string, PackingLayout>())
  readonly #columns = new Columns()
  readonly #rows = new ArrayWriter()

  get written(): WrittenRows {
    return { layouts: this.#listed, json: this.#rows.pieces, count: this.#rows.count }
  }

  /** Adds what may leave of a parsed journal line. `unknown` is a sound row of a version or event that is not listed. */
  add(parsed: unknown, line: number): 'added' | 'unknown' | 'damaged' {
    if (typeof parsed !== 'object' || parsed === null) return 'damaged'
    const source = parsed as Record<string, unknown>
    const { v, event } = source
    const ts = time(source.ts)
    if (typeof event !== 'string' || !ts) return 'damaged'
    const layout = v === 1 || v === 2 ? this.#begin(v, event, line, ts) : undefined
    if (!layout) return 'unknown'
    const { columns, values } = layout
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index] as Column
      const value = pack(source[column.field], column, column.kind)
      // Without an id, a repeat could not be told from new usage. It is the first field, so no other has been touched.
      if (value === absent && column.field === 'eventId') return 'damaged'
      values[headLength + index] = value
    }
    this.#rows.add(values)
    return 'added'
  }

  /** Adds a row that has passed the allow-list already. */
  addView(row: RowView): void {
    const { columns, values } = this.#begin(row.v, row.event, row.line, row.ts) as PackingLayout
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index] as Column
      values[headLength + index] = pack(row.field(column.index), column)
    }
    this.#rows.add(values)
  }

  #begin(v: Row['v'], event: string, line: number, ts: string): PackingLayout | undefined {
    const layout = this.#layouts[v - 1]?.get(event) ?? this.#addLayout(v, event)
    if (!layout) return undefined
    layout.values[1] = line
    layout.values[2] = ts
    return layout
  }

  #addLayout(v: Row['v'], given: string): PackingLayout | undefined {
    const allowed = allowedEvent(v, given)
    if (!allowed) return undefined
    const index = this.#listed.push({ v, ...allowed }) - 1
    const columns = allowed.fields.flatMap((field) => this.#columns.of(field) ?? [])
    const layout = { columns, values: [index, 0, '', ...columns.map(() => absent)] }
    this.#layouts[v - 1]?.set(given, layout)
    return layout
  }
}

function pack(given: unknown, column: Column, check?: Kind<unknown>): unknown {
  if (given === undefined) return absent
  if (typeof given === 'string' && given === column.last) return ditto
  const value = check ? check(given) : given
  if (typeof value === 'string') column.last = value
  return value === undefined ? absent : value
}

const encoder = new TextEncoder()

/** The JSON of `PackedRows` and of what `head` has beside them, in pieces. */
export function jsonOf({ layouts, json }: WrittenRows, head: object = {}): Uint8Array[] {
  const opening = `${JSON.stringify({ ...head, layouts }).slice(0, -1)},"rows":[`
  return [encoder.encode(opening), ...json, encoder.encode(']}')]
}

type Unchecked = Record<keyof PackedRows, unknown[]>

/**
 * The rows that the allow-list passes. What is in the two arrays can be anything: a bad row is left out. Each row's
 * array is overwritten, to become its view's values.
 */
export function viewRows(packed: Unchecked): RowView[] {
  const known = new Columns()
  const layouts = packed.layouts.map((layout) => readLayout(layout, known))
  const rows: RowView[] = []
  for (const values of packed.rows) {
    const layout = Array.isArray(values) && typeof values[0] === 'number' ? layouts[values[0]] : undefined
    const row = layout && viewRow(values as unknown[], layout)
    if (row) rows.push(row)
  }
  return rows
}

/** The same rows as plain objects, to be shown. */
export function unpackRows({ layouts, rows }: Unchecked): Row[] {
  return viewRows(structuredClone({ layouts, rows })).map(plainRow)
}

interface Layout {
  /** Undefined if the event may not leave. Its rows are read all the same, for later ones can repeat their texts. */
  places: Places | undefined
  columns: (Column | undefined)[]
}

function readLayout(given: unknown, known: Columns): Layout {
  const { v, event, fields: names } = (given ?? {}) as Record<string, unknown>
  const columns = (Array.isArray(names) ? names.slice(0, maxFields) : []).map((name) => known.of(name))
  const allowed = (v === 1 || v === 2) && typeof event === 'string' ? allowedEvent(v, event) : undefined
  if (!allowed) return { places: undefined, columns }
  const ofField = new Uint8Array(fields.length)
  for (const [place, column] of columns.entries()) {
    if (column && allowed.fields.includes(column.field)) ofField[column.index] = headLength + place
  }
  return { places: { v: v as Row['v'], event: allowed.event, fields: allowed.fields, ofField }, columns }
}

function viewRow(values: unknown[], { places, columns }: Layout): RowView | undefined {
  for (let index = 0; index < columns.length; index++) {
    values[headLength + index] = unpack(values[headLength + index], columns[index])
  }
  const line = values[1]
  const ts = time(values[2])
  if (!places || !ts || !Number.isInteger(line)) return undefined
  values[0] = undefined
  const row = viewOf(line as number, ts, places, values)
  return row.v === 1 || row.eventId ? row : undefined
}

function unpack(given: unknown, column: Column | undefined): unknown {
  if (!column || given === undefined) return undefined
  if (typeof given === 'number' && given < 0) return given === ditto ? column.last : undefined
  const value = column.kind(given)
  if (typeof given === 'string') column.last = value as string | undefined
  return value
}
