// Finds the Sessions that Claude Code, Codex and Pi have saved on this laptop.
import { agents } from '../../agents/list.ts'
import { agentRuns } from '../../agents/run.ts'
import { sessionIdOf, type TranscriptFile, TranscriptFiles } from '../../agents/transcripts/files.ts'
import { windowsIn } from '../../agents/transcripts/lines.ts'
import { findOpening, firstLinesOf, firstPromptOf } from '../../agents/transcripts/session.ts'
import type { TranscriptReader } from '../../agents/transcripts/session-reader.ts'
import { Failure } from '../../protocol/errors.ts'
import { redactedTitle } from './redact.ts'

export interface SavedSession {
  source: string
  id: string
  path: string
  /** The start of its first prompt, redacted. */
  title: string
  /** The working directory that it started in. */
  directory: string
  updatedAt: string
}

const tailBytes = 256 * 1024

/** The Sessions that started in a wanted directory, latest first. A subagent's file is part of its parent's Session. */
export function listSessions(env: NodeJS.ProcessEnv, isWanted: (directory: string) => boolean): SavedSession[] {
  const sessions = agents.flatMap(({ name: source, sessions: { reader } }) =>
    reader
      ? [...filesOf(reader, env).byPath].flatMap(([path, file]) => {
          const facts = describe(reader, path, file, isWanted)
          return facts ? { source, id: sessionIdOf(path), path, ...facts } : []
        })
      : [],
  )
  return sessions.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))
}

/** The transcript of the agent that runs this process, or undefined if none does. */
export function currentSession(env: NodeJS.ProcessEnv): string | undefined {
  const runs = agentRuns(env)
  const found = runs.flatMap(({ source, sessionId }) => {
    const reader = agents.find(({ name }) => name === source)?.sessions.reader
    const listing = reader && filesOf(reader, env)
    const path = listing?.find(sessionId)
    return path ? { path, changedAt: listing?.byPath.get(path)?.changedAt ?? 0 } : []
  })
  if (runs.length > 0 && found.length === 0) {
    const advice = 'To share another, name its file, which "planhouse session list" shows.'
    throw new Failure(
      'no_session',
      `The agent that runs this command has saved no transcript of its Session. ${advice}`,
    )
  }
  // An agent that another one started inherits its variables, and was the last to write.
  return found.sort((a, b) => b.changedAt - a.changedAt)[0]?.path
}

function filesOf({ usage }: TranscriptReader, env: NodeJS.ProcessEnv): TranscriptFiles {
  const files = new TranscriptFiles(usage, () => usage.findFolders(env))
  files.listAll()
  return files
}

/** Reads only the start and the end of a file. Returns undefined for one that is unwanted, unreadable or no Session. */
function describe(
  reader: TranscriptReader,
  path: string,
  { size, changedAt }: TranscriptFile,
  isWanted: (directory: string) => boolean,
): Pick<SavedSession, 'title' | 'directory' | 'updatedAt'> | undefined {
  try {
    let start = ''
    for (const { bytes } of windowsIn(path)) {
      start += bytes.toString()
      if (start.length > 4 * tailBytes || findOpening(reader, firstLinesOf(start))) break
    }
    const opening = findOpening(reader, firstLinesOf(start))
    if (!opening || opening.isSubagent || !isWanted(opening.directory)) return undefined
    const items = reader.itemsOf([...firstLinesOf(start)])

    // The time of a file's last change says little once it has been copied, compressed or migrated.
    let lastTime: string | undefined
    for (const { bytes } of windowsIn(path, Math.max(0, size - tailBytes))) {
      lastTime =
        bytes
          .toString('latin1')
          .match(/(?<="timestamp": ?")\d{4}-[\d:.T-]{18}Z/g)
          ?.sort()
          .at(-1) ?? lastTime
    }
    const updatedAt = lastTime ?? new Date(changedAt).toISOString()
    return { title: redactedTitle(firstPromptOf(items)), directory: opening.directory, updatedAt }
  } catch {
    return undefined
  }
}
