import { entryOf } from '../../protocol/maps.ts'
import type { Backlog } from '../source.ts'
import type { Memory } from './memory.ts'
import type { Scanner } from './scan.ts'

/** Reads what is new without sending or remembering it, and tells where each checkout stands. */
export async function survey(scanner: Scanner, memory: Memory): Promise<Map<string, Backlog>> {
  const backlogs = new Map<string, Backlog>()
  await scanner.checkouts.load()
  scanner.files.listAll()
  for (const [path, file] of scanner.files.byPath) {
    const saved = memory.files.get(path)
    const unsent = new Set(saved?.withheld)
    const listener = { isSelected: () => true, onRow: (checkout: string) => unsent.add(checkout) }
    const isKnown = saved?.stamp === file.stamp
    const now = isKnown ? saved : await scanner.scan(path, file, saved && { ...saved, withheld: [] }, listener)
    const cause = scanner.unreadable.get(path)
    for (const [checkout, at] of Object.entries(now?.lastRowAt ?? {})) {
      const backlog = entryOf(backlogs, checkout, (): Backlog => ({ state: 'sent', lastRowAt: at, unsentBytes: 0 }))
      if (at > (backlog.lastRowAt ?? '')) backlog.lastRowAt = at
      if (cause) Object.assign(backlog, { state: 'unreadable', cause })
      if (!unsent.has(checkout)) continue
      if (backlog.state === 'sent') backlog.state = 'waiting'
      const from = !saved || saved.withheld.includes(checkout) ? 0 : saved.cursor.offset
      backlog.unsentBytes = (backlog.unsentBytes ?? 0) + (from < file.size ? file.size - from : file.size)
    }
  }
  await scanner.checkouts.save()
  return backlogs
}
