import { win32 } from 'node:path'
import * as v from 'valibot'
import { isInside } from '../../agents/paths.ts'
import { digest } from '../../protocol/hashes.ts'
import { maxNameLength, Name } from '../../protocol/team/names.ts'
import type { Upload } from '../../protocol/usage/uploads.ts'
import { covers, type Selection } from '../consent.ts'
import { type Backlog, type LaptopProject, neutralName, type Source } from '../source.ts'

/** The rows that all of a source's transcripts together have of one checkout. */
export interface CheckoutProject extends LaptopProject {
  checkout: string
}

const allSent: Backlog = { state: 'sent', lastRowAt: null, unsentBytes: 0 }

export function projectOf(source: Source, checkout: string, selection: Selection, backlog = allSent): CheckoutProject {
  const folder = `${source.agent.name}:${checkout}`
  const isUnder = (parent: string): boolean => isInside(parent, checkout)
  // The Windows form takes both kinds of slash for separators, so no path can pass for a name.
  const parsed = v.safeParse(Name, win32.basename(checkout).slice(0, maxNameLength))
  const ownName = parsed.success ? parsed.output : undefined
  return {
    source,
    folder,
    checkout,
    name: selection.projects.find((it) => it.folder === folder)?.name ?? ownName ?? neutralName(folder),
    ownName,
    isSelected: selection.isNamed && covers(selection, { folder, isUnder }),
    isAbsent: false,
    isUnder,
    isRecording: () => true,
    history: async () => digest(folder),
    backlog: async () => backlog,
  }
}

/** Adds the chosen checkouts, which stay in the list after their transcripts are deleted. */
export function withChosen(checkouts: Iterable<string>, { projects }: Selection): string[] {
  const chosen = projects.map(({ folder }) => folder.slice(folder.indexOf(':') + 1))
  return [...new Set([...checkouts, ...chosen])].sort()
}

/** Transcripts have no first row that could name their history, so the checkout does. */
export function identityOf({
  source,
  folder,
  name,
}: LaptopProject): Pick<Upload, 'source' | 'folder' | 'history' | 'name'> {
  const hash = digest(folder)
  return { source: source.agent.name, folder: hash, history: hash, name }
}
