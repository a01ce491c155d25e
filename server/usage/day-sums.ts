// A UTC day's sums, as stored: for each cell in order, the step from the last cell and the amount, both as LEB128.
import { figureSlots } from './figures.ts'

export const quarterMs = 900_000
export const quartersPerDay = 96

/** Amounts by `cellOf`. */
export type DaySums = Map<number, number>

/** `subject` is a place in the Project's list, `slot` a figure's, and `quarter` counts from UTC midnight. */
export function cellOf(subject: number, slot: number, quarter: number): number {
  return (subject * figureSlots + slot) * quartersPerDay + quarter
}

export function pack(sums: DaySums): Buffer {
  const bytes: number[] = []
  const write = (number: number): void => {
    // Arithmetic, because bit operations stop at 32 bits.
    for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128)
    bytes.push(number)
  }
  let last = 0
  for (const cell of Float64Array.from(sums.keys()).sort()) {
    const amount = sums.get(cell) ?? 0
    if (amount <= 0) continue
    write(cell - last)
    write(amount)
    last = cell
  }
  return Buffer.from(bytes)
}

export function unpack(
  bytes: Buffer,
  take: (subject: number, slot: number, quarter: number, amount: number) => void,
): void {
  let position = 0
  const read = (): number => {
    let number = 0
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[position++] ?? 0
      number += (byte & 127) * scale
      if (byte < 128) return number
    }
  }
  for (let cell = 0; position < bytes.length; ) {
    cell += read()
    const series = Math.floor(cell / quartersPerDay)
    const subject = Math.floor(series / figureSlots)
    take(subject, series - subject * figureSlots, cell - series * quartersPerDay, read())
  }
}
