// A UTC day's sums, as stored. A cell is one subject in one quarter-hour: the step from the last cell's number, then the
// slot and amount of each figure that is not 0, then `endOfCell`. All are LEB128.
import { dailySlots, figureCount, type Sums } from './figures.ts'

export const quarterMs = 900_000
export const quartersPerDay = 96

const endOfCell = 127

/** By `cellOf`. */
export type DaySums = Map<number, Sums>

/** `subject` is a place in the Project's list, and `quarter` counts from UTC midnight. */
export function cellOf(subject: number, quarter: number): number {
  return subject * quartersPerDay + quarter
}

export function pack(cells: DaySums): Buffer {
  const bytes: number[] = []
  const write = (number: number): void => {
    // Arithmetic, because bit operations stop at 32 bits.
    for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128)
    bytes.push(number)
  }
  let last = 0
  for (const cell of Int32Array.from(cells.keys()).sort()) {
    const sums = cells.get(cell) as Sums
    if (sums.isEmpty) continue
    write(cell - last)
    last = cell
    for (let slot = 0; slot < figureCount; slot++) {
      const amount = sums.inSlot(slot)
      if (amount <= 0) continue
      write(slot)
      write(amount)
    }
    write(endOfCell)
  }
  return Buffer.from(bytes)
}

/** Steps through a packed day. A year's report reads a million cells, so it makes no object for any. */
export class CellReader {
  subject = 0
  quarter = 0
  readonly #bytes: Buffer
  #position = 0
  #cell = 0

  constructor(bytes: Buffer) {
    this.#bytes = bytes
  }

  /** False at the end. After each cell, call `addTo` once. */
  next(): boolean {
    if (this.#position >= this.#bytes.length) return false
    this.#cell += this.#read()
    this.subject = Math.floor(this.#cell / quartersPerDay)
    this.quarter = this.#cell - this.subject * quartersPerDay
    return true
  }

  /** Adds the cell's amounts to `all`, and those of the daily figures to the others. With none, it skips the cell. */
  addTo(all?: Sums, daily?: Sums, alsoDaily?: Sums): void {
    for (let slot = this.#read(); slot < figureCount; slot = this.#read()) {
      const amount = this.#read()
      all?.addToSlot(slot, amount)
      if (slot >= dailySlots) continue
      daily?.addToSlot(slot, amount)
      alsoDaily?.addToSlot(slot, amount)
    }
  }

  #read(): number {
    let byte = this.#bytes[this.#position++] ?? endOfCell
    let number = byte & 127
    for (let scale = 128; byte >= 128; scale *= 128) {
      byte = this.#bytes[this.#position++] ?? 0
      number += (byte & 127) * scale
    }
    return number
  }
}
