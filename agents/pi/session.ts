import { basename, dirname, join } from 'node:path'
import type { Item } from '../../protocol/session/model.ts'
import { type Fields, optionalText, textOf } from '../fields.ts'
import { readFirstLine } from '../transcripts/read.ts'
import { sessionFormatOf } from '../transcripts/session.ts'
import { PiItems } from './session-items.ts'
import { piUsage } from './usage.ts'

export const piSessions = sessionFormatOf({
  title: 'Pi',
  usage: piUsage,
  openingOf: ({ type, id, cwd }) =>
    type === 'session' && id ? { directory: textOf(cwd), isSubagent: false } : undefined,
  itemsOf,
  gather: ({ path, lines }) => ({
    name: textOf(lines.findLast(({ type }) => type === 'session_info')?.name),
    items: itemsOf(lines),
    runId: optionalText(lines.find(({ type }) => type === 'session')?.id),
    parts: [lines],
    // A fork names its parent by the path that it had then. If the folders have moved since, they moved together.
    firstLineOf(parent) {
      const moved = join(dirname(path), '..', basename(dirname(parent)), basename(parent))
      return [parent, moved, join(dirname(path), basename(parent))].map(readFirstLine).find(({ type }) => type) ?? {}
    },
  }),
})

function itemsOf(lines: Fields[]): Item[] {
  const transcript = new PiItems('Pi')
  transcript.addSegment(lines, 0)
  return transcript.withSubagents()
}
