/** Writes a count with its noun, such as "1 row" or "1,200 rows". */
export function counted(count: number, one: string, many = `${one}s`): string {
  // `toLocaleString` loads locale data at first use, which costs a command 15 ms.
  return `${Math.abs(count) < 1000 ? count : count.toLocaleString('en')} ${count === 1 ? one : many}`
}
