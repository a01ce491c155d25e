// What the collector remembers of one source's transcripts. If it is lost, they are read again and no total changes.
import * as v from 'valibot'
import type { TranscriptCursor } from '../../agents/transcripts/read.ts'
import type { StateFolder } from '../state.ts'

export interface FileMemory {
  stamp: string
  cursor: TranscriptCursor
  /** The time of the file's latest row in each checkout. */
  lastRowAt: Record<string, string>
  /** The checkouts whose rows before the cursor were not sent. Selecting one reads the file again. */
  withheld: string[]
}

export interface Memory {
  /** By path. A file is entered only after the server has stored its rows. */
  files: Record<string, FileMemory>
  /** By checkout, how many rows the server has acknowledged. If it has fewer, it was restored from a backup. */
  sent: Record<string, number>
  /** The links between a run and a Plan that were sent. */
  linked: string[]
}

const file = 'transcripts.json'

// A cursor's state is the agent's to check, and thousands of them are read at each start.
const Saved = v.object({
  version: v.string(),
  files: v.record(
    v.string(),
    v.object({
      stamp: v.string(),
      cursor: v.custom<TranscriptCursor>((cursor) => typeof cursor === 'object' && cursor !== null),
      lastRowAt: v.record(v.string(), v.string()),
      withheld: v.array(v.string()),
    }),
  ),
  sent: v.record(v.string(), v.number()),
  linked: v.array(v.string()),
})

/** Another version may count otherwise, so it reads every file again. */
export async function readMemory(state: StateFolder, version: string): Promise<Memory> {
  const saved = await state.read(file, Saved).catch(() => undefined)
  return { files: saved?.version === version ? saved.files : {}, sent: saved?.sent ?? {}, linked: saved?.linked ?? [] }
}

export function saveMemory(state: StateFolder, version: string, memory: Memory): Promise<void> {
  return state.write(file, { version, ...memory })
}
