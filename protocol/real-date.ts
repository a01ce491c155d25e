// A journal has millions of rows, and nearly each has the date of the one before it.
let lastRealDate = '1970-01-01'

/** Whether the text is a date of the calendar, written as YYYY-MM-DD. `Date` alone would turn 30 February into March. */
export function isRealDate(text: string): boolean {
  if (text !== lastRealDate && new Date(text).toJSON()?.slice(0, 10) !== text) return false
  lastRealDate = text
  return true
}
