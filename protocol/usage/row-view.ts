// Rows that were plain objects would have hundreds of shapes, and V8 would search for a field at each use of it. Views
// all have one shape, and copy nothing.
import { type AllowedEvent, type Field, kinds, type Row } from './rows.ts'

export const fields = Object.keys(kinds) as Field[]

/** Where the rows of one event have their fields. */
export interface Places extends AllowedEvent {
  v: Row['v']
  /** For each of all `fields`, its index in a row's values. Index 0 holds undefined. */
  ofField: Uint8Array
}

class View {
  readonly line: number
  readonly v: Row['v']
  readonly event: string
  ts: string
  readonly places: Places
  readonly values: unknown[]

  constructor(line: number, ts: string, places: Places, values: unknown[]) {
    this.line = line
    this.v = places.v
    this.event = places.event
    this.ts = ts
    this.places = places
    this.values = values
  }

  /** By its place in `fields`. */
  field(index: number): unknown {
    return this.values[this.places.ofField[index] as number]
  }
}

for (const [index, field] of fields.entries()) {
  Object.defineProperty(View.prototype, field, {
    get(this: View) {
      return this.field(index)
    },
  })
}

/** A row whose fields are getters: a spread or `Object.keys` does not see them. */
export type RowView = View & Row

export function viewOf(line: number, ts: string, places: Places, values: unknown[]): RowView {
  return new View(line, ts, places, values)
}

export function plainRow(view: RowView): Row {
  const { line, v, ts, event } = view
  const given = view.places.fields.filter((field) => view[field] !== undefined)
  return { line, v, ts, event, ...Object.fromEntries(given.map((field) => [field, view[field]])) }
}
