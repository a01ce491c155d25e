import { join } from 'node:path'
import { currentSession, listSessions, type SavedSession } from '../../client/session/find.ts'
import { shortLine } from '../../client/session/short-line.ts'
import { folderOnDisk } from '../../collector/state.ts'
import { Checkouts } from '../../collector/transcripts/checkouts.ts'
import { Failure } from '../../protocol/errors.ts'
import { findHome } from '../config/home.ts'
import { localTime } from '../team/format.ts'
import { canAsk, inert, type Output, pickOne, printNote, table } from '../terminal.ts'

const noneHere = 'Claude Code, Codex and Pi have saved no Session in this checkout.'
const elsewhere = 'For other checkouts, run "planhouse session list --all". In wld, run "/export out.json".'

export async function list({ all }: { all?: boolean }): Promise<Output> {
  const sessions = all ? listSessions(process.env, () => true) : await sessionsHere()
  const rows = sessions.map((it) => [...cellsOf(it), it.path])
  const none = all ? 'Claude Code, Codex and Pi have saved no Session on this laptop.' : `${noneHere} ${elsewhere}`
  return { json: sessions, text: rows.length ? table([['Last active', 'Source', 'Title', 'File'], ...rows]) : none }
}

/** The transcript that the user named, asked for with `--last`, or now picks. */
export async function chooseTranscript(named: string | undefined, { last }: { last?: boolean }): Promise<string> {
  if (named !== undefined && last) throw new Failure('bad_option', 'Give a file or --last, not both.')
  if (named !== undefined) return named
  if (!last && !canAsk())
    throw new Failure(
      'bad_option',
      'Name a transcript, or add --last. "planhouse session list" shows those of this checkout.',
    )
  const path = last ? (currentSession(process.env) ?? (await someSessionsHere())[0].path) : await pick()
  printNote(`Reading ${path}`)
  return path
}

async function pick(): Promise<string> {
  const options = (await someSessionsHere()).map((it) => ({ value: it.path, label: inert(cellsOf(it).join('  ')) }))
  return pickOne('Which Session?', options)
}

function cellsOf({ updatedAt, source, title }: SavedSession): string[] {
  return [localTime(updatedAt), source.padEnd(6), shortLine(title, 48)]
}

async function someSessionsHere(): Promise<[SavedSession, ...SavedSession[]]> {
  const [latest, ...others] = await sessionsHere()
  if (!latest) throw new Failure('no_session', `${noneHere} ${elsewhere}`)
  return [latest, ...others]
}

/** As in the usage report, a checkout includes its subfolders and its worktrees. */
async function sessionsHere(): Promise<SavedSession[]> {
  const checkouts = new Checkouts(folderOnDisk(join(findHome(process.env).value, 'collector')))
  // The collector remembers the worktrees that have been deleted since.
  await checkouts.load()
  const here = checkouts.of(process.cwd())
  return listSessions(process.env, (directory) => checkouts.of(directory) === here)
}
