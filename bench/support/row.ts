/** One line of the table that `npm run bench` prints. */
export interface Row {
  work: string
  result: Figure
  /** What the result is held against, measured in the same run and in the same unit. */
  yardstick?: { name: string; value: number }
  /** A bound on result ÷ yardstick or, with no yardstick, on the result. Without one, the row only informs. */
  target?: { atLeast: number } | { atMost: number }
}

export interface Figure {
  value: number
  /** Such as "ms", "MB" or "/s". */
  unit: string
}

export function ratioOf({ result, yardstick }: Row): number | undefined {
  return yardstick && result.value / yardstick.value
}

export function isMet(row: Row): boolean | undefined {
  const { target } = row
  const value = ratioOf(row) ?? row.result.value
  return target && ('atLeast' in target ? value >= target.atLeast : value <= target.atMost)
}
