// A UTC day's sums, as stored. A cell is one subject in one quarter-hour: the step from the last cell's number, then the
// slot and amount of each figure that is not 0, then `endOfCell`. All are LEB128.
import { figureCount } from './figures.ts'

export const quarterMs = 900_000
export const quartersPerDay = 96

const endOfCell = 127

/** Amounts, by `cellOf` plus the figure's slot. */
export type DaySums = Map<number, number>

/** `subject` is a place in the Project's list, and `quarter` counts from UTC midnight. */
export function cellOf(subject: number, quarter: number): number {
  return (subject * quartersPerDay + quarter) * figureCount
}

export function addAmount(sums: DaySums, key: number, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount)
}

export function pack(sums: DaySums): Buffer {
  const bytes: number[] = []
  const write = (number: number): void => {
    // Arithmetic, because bit operations stop at 32 bits.
    for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128)
    bytes.push(number)
  }
  let last: number | undefined
  for (const key of new Int32Array([...sums.keys()]).sort()) {
    const amount = sums.get(key) ?? 0
    if (amount <= 0) continue
    const cell = Math.floor(key / figureCount)
    if (cell !== last) {
      if (last !== undefined) write(endOfCell)
      write(cell - (last ?? 0))
      last = cell
    }
    write(key % figureCount)
    write(amount)
  }
  if (last !== undefined) write(endOfCell)
  return Buffer.from(bytes)
}

export function addPacked(sums: DaySums, packed: Buffer): void {
  for (const reader = new CellReader(packed); reader.nextCell(); ) {
    const cell = cellOf(reader.subject, reader.quarter)
    while (reader.nextAmount()) addAmount(sums, cell + reader.slot, reader.amount)
  }
}

/** Steps through a packed day. A year's report reads a million cells, so it makes no object for any. */
export class CellReader {
  subject = 0
  quarter = 0
  slot = 0
  amount = 0
  readonly #bytes: Buffer
  readonly #end: number = 0
  #position = 0
  #cell = 0

  constructor(bytes: Buffer, start = 0, end = bytes.length) {
    this.#bytes = bytes
    this.#position = start
    this.#end = end
  }

  /** False at the end. Read all of a cell's amounts before the next. */
  nextCell(): boolean {
    if (this.#position >= this.#end) return false
    this.#cell += this.#read()
    this.subject = Math.floor(this.#cell / quartersPerDay)
    this.quarter = this.#cell - this.subject * quartersPerDay
    return true
  }

  /** False at the end of the cell. */
  nextAmount(): boolean {
    this.slot = this.#bytes[this.#position++] ?? endOfCell
    if (this.slot >= figureCount) return false
    this.amount = this.#read()
    return true
  }

  #read(): number {
    const bytes = this.#bytes
    let position = this.#position
    let byte = bytes[position++] ?? 0
    let number = byte & 127
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = bytes[position++] ?? 0
      number += (byte & 127) * scale
    }
    this.#position = position
    return number
  }
}
