import { recall, remember } from '../ui/storage.ts'

/**
 * Notes that this revision is being read. Returns the one that was read before it, for as long as the changes
 * between the two have been neither opened nor dismissed.
 */
export function noteReading(spaceId: string, revision: number): number | undefined {
  const [last = 0, before = 0] = recall(`read:${spaceId}`)?.split(' ').map(Number) ?? []
  if (revision <= last) return (revision === last && before) || undefined
  remember(`read:${spaceId}`, `${revision} ${last}`)
  return last || undefined
}

export function noteCaughtUp(spaceId: string, revision: number): void {
  remember(`read:${spaceId}`, `${revision}`)
}
