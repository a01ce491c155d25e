// The form in which rows travel and are stored. Field names are given once for each event, and a repeated text is
// replaced by a mark, which leaves a third of the bytes to parse. Packing and unpacking both apply the allow-list.
import { type Kind, time } from './field-kinds.ts'
import { allowedEvent, type Field, kinds, type Row } from './rows.ts'

export interface PackedRows {
  layouts: { v: Row['v']; event: string; fields: string[] }[]
  /** Each is the index of its layout, its line, its `ts`, and then a value or a mark for each of the layout's fields. */
  rows: unknown[][]
}

// The marks are negative numbers, which no field can hold.
const absent = -1
/** The field has the same text as in the last row that gave one, whatever that row's layout. */
const repeated = -2

const isVersion = (v: unknown): v is Row['v'] => v === 1 || v === 2 || v === 'transcript'

const headLength = 3
const maxFields = 100

/** A field, with the last text that it held. */
interface Column {
  field: Field
  kind: Kind<unknown>
  lastText: string | undefined
}

interface Options {
  /** The values have passed the allow-list before, as those of a stored block have, and are not checked again. */
  isChecked?: boolean
}

const asItIs: Kind<unknown> = (value) => value

function newColumns({ isChecked }: Options): Map<unknown, Column> {
  const fields = Object.keys(kinds) as Field[]
  return new Map(
    fields.map((field) => [field, { field, kind: isChecked ? asItIs : kinds[field], lastText: undefined }]),
  )
}

/** Whether a parsed line is a row at all, even one of a version or event that is not on the allow-list. */
export function isSound(parsed: unknown): boolean {
  const { v, event, ts, eventId } = (parsed ?? {}) as Record<string, unknown>
  if (typeof event !== 'string' || !time(ts)) return false
  return v !== 2 || !allowedEvent(v, event) || kinds.eventId(eventId) !== undefined
}

export class RowPacker {
  readonly packed: PackedRows = { layouts: [], rows: [] }
  readonly #columns: Map<unknown, Column>
  readonly #layouts: Record<Row['v'], Map<string, PackingLayout>> = {
    1: new Map(),
    2: new Map(),
    transcript: new Map(),
  }

  constructor(options: Options = {}) {
    this.#columns = newColumns(options)
  }

  /** Adds the allowed fields of a parsed journal line. `unknown` is a sound row of an unlisted version or event. */
  add(parsed: unknown, line: number): 'added' | 'unknown' | 'damaged' {
    const source = (parsed ?? {}) as Record<string, unknown>
    const { v, event } = source
    const ts = time(source.ts)
    if (typeof event !== 'string' || !ts) return 'damaged'
    const layout = isVersion(v) && (this.#layouts[v].get(event) ?? this.#addLayout(v, event))
    if (!layout) return 'unknown'
    // Without an id, a repeated row could not be told from new usage.
    if (v === 2 && this.#columns.get('eventId')?.kind(source.eventId) == null) return 'damaged'
    const values: unknown[] = [layout.index, line, ts]
    for (const column of layout.columns) values.push(pack(source[column.field], column))
    this.packed.rows.push(values)
    return 'added'
  }

  #addLayout(v: Row['v'], event: string): PackingLayout | undefined {
    const allowed = allowedEvent(v, event)
    if (!allowed) return undefined
    const index = this.packed.layouts.push({ v, ...allowed }) - 1
    const layout = { index, columns: allowed.fields.flatMap((field) => this.#columns.get(field) ?? []) }
    this.#layouts[v].set(event, layout)
    return layout
  }
}

interface PackingLayout {
  index: number
  columns: Column[]
}

function pack(given: unknown, column: Column): unknown {
  if (given === undefined) return absent
  if (given === column.lastText) return repeated
  const value = column.kind(given)
  if (typeof value === 'string') column.lastText = value
  return value === undefined ? absent : value
}

/** V8 turns an object literal that gains many fields into a hash table. An instance of a class has room for them. */
class UnpackedRow {
  [field: string]: unknown
}

/** Returns the rows that pass the allow-list. The two arrays may hold anything; a bad row is left out. */
export function unpackRows(packed: Record<keyof PackedRows, unknown[]>, options: Options = {}): Row[] {
  const columns = newColumns(options)
  const layouts = packed.layouts.map((layout) => readLayout(layout, columns))
  const rows: Row[] = []
  for (const values of packed.rows) {
    const layout = Array.isArray(values) && typeof values[0] === 'number' && layouts[values[0]]
    const row = layout && unpackRow(values, layout)
    if (row) rows.push(row)
  }
  return rows
}

interface UnpackingLayout {
  v: unknown
  /** Undefined if the event is not allowed. Its rows are still read, because later rows can repeat their texts. */
  event: string | undefined
  slots: { place: number; column: Column; isAllowed: boolean }[]
}

function readLayout(given: unknown, columns: Map<unknown, Column>): UnpackingLayout {
  const { v, event, fields } = (given ?? {}) as Record<string, unknown>
  const allowed = isVersion(v) && typeof event === 'string' ? allowedEvent(v, event) : undefined
  const slots = (Array.isArray(fields) ? fields.slice(0, maxFields) : []).flatMap((field, index) => {
    const column = columns.get(field)
    return column ? { place: headLength + index, column, isAllowed: allowed?.fields.includes(field) ?? false } : []
  })
  return { v, event: allowed?.event, slots }
}

function unpackRow(values: unknown[], { v, event, slots }: UnpackingLayout): Row | undefined {
  const row = new UnpackedRow()
  row.line = values[1]
  row.v = v
  row.ts = time(values[2])
  row.event = event
  for (const { place, column, isAllowed } of slots) {
    const value = unpack(values[place], column)
    if (isAllowed && value !== undefined) row[column.field] = value
  }
  const isValid = event && row.ts && Number.isInteger(row.line) && (v === 1 || row.eventId)
  return isValid ? (row as Row) : undefined
}

function unpack(given: unknown, column: Column): unknown {
  if (given === undefined) return undefined
  if (typeof given === 'number' && given < 0) return given === repeated ? column.lastText : undefined
  const value = column.kind(given)
  if (typeof given === 'string') column.lastText = value as string | undefined
  return value
}
