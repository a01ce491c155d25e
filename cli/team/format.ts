export { counted } from '../../protocol/counted.ts'

/** Writes a time to the minute, by default in this machine's zone. */
export function localTime(time: Date | string | null, timeZone?: string): string {
  return time ? new Date(time).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short', timeZone }) : '-'
}
