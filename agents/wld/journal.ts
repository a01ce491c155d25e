import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { isInside, primaryOf } from '../paths.ts'
import type { BatchLimits, Cursor, Journal, Reading } from '../usage-source.ts'
import { hasCheckout } from './checkout-hashes.ts'
import { wldHome } from './home.ts'
import { formerRootsOf, isRecording, readAdoption, readProject, readRename } from './journal-files.ts'
import { exportGrants } from './settings.ts'
import { historyOf, lastRowTimeOf, readBatch, rowsFile } from './tail.ts'

/** How wld has named a project's folder, from its oldest releases to its newest. It renames only towards the newer. */
const namings = {
  path: /^--.*--$/,
  label: /^([\w-]{1,40})-([0-9a-f]{64})$/,
  uuid: /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i,
}
const stagingName = /\.adopting-[0-9a-f-]{36}$/

/** Returns -1 for a name of no known kind. */
function ageOrderOf(folder: string): number {
  return Object.values(namings).findIndex((naming) => naming.test(folder))
}

/** Lists the journals in the order of their folders. A folder with a journal's name counts even if it is unreadable. */
export function findJournals(root: string): WldJournal[] {
  return namesIn(root)
    .filter((folder) => !stagingName.test(folder))
    .filter((folder) => ageOrderOf(folder) >= 0 || existsSync(join(root, folder, rowsFile)))
    .sort()
    .map((folder) => new WldJournal(root, folder))
}

function namesIn(root: string): string[] {
  try {
    return readdirSync(root)
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return []
    throw new Failure('unreadable_journal', `Cannot list the journals in ${root}: ${messageOf(error)}`)
  }
}

/** One project's folder under `workflow-metrics`. */
export class WldJournal implements Journal {
  readonly folder: string
  readonly path: string
  readonly name: string | undefined
  readonly #root: string
  /** The hash of the checkout's path, if the folder's name holds it. */
  readonly #rootHash: string | undefined
  /** The hashes of the paths of the project's checkouts. A folder named by a UUID can serve several. */
  readonly #checkouts: string[]
  /** The present paths of those checkouts, if wld has recorded them. */
  readonly #roots: string[]

  constructor(root: string, folder: string) {
    const [, label, rootHash] = namings.label.exec(folder) ?? []
    const project = namings.uuid.test(folder) ? readProject(root, folder) : undefined
    this.folder = folder
    this.path = join(root, folder)
    this.name = label ?? project?.name
    this.#root = root
    this.#rootHash = rootHash
    this.#checkouts = rootHash ? [rootHash] : (project?.rootHashes ?? [])
    this.#roots = project?.roots ?? []
  }

  isUnder(folder: string): boolean {
    if (this.#rootHash) return hasCheckout(folder, this.#rootHash)
    // wld lists worktrees too. Each counts as its primary checkout, and wld's own may have been deleted since.
    const checkouts = this.#roots.filter((root) => !isInside(wldHome(), root)).map((root) => primaryOf(root) ?? root)
    return checkouts.length > 0 && checkouts.every((checkout) => isInside(folder, checkout))
  }

  /** The folder's own time changes when one of the small files beside the rows is replaced. */
  stamp(): string {
    try {
      return [this.path, join(this.path, rowsFile)]
        .map((path) => statSync(path, { throwIfNoEntry: false }))
        .map((stats) => `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`)
        .join()
    } catch (error) {
      return messageOf(error)
    }
  }

  async read(cursor: Cursor | undefined, limits: BatchLimits): Promise<Reading> {
    // Only a folder named by a path can have been shared by checkouts, which wld has since split off.
    const others = namings.path.test(this.folder) ? findJournals(this.#root) : []
    const adopted = new Set(others.flatMap((other) => other.#adoptedCheckouts()))
    return readBatch(this, cursor, { ...limits, adopted })
  }

  /** Lists the checkouts whose rows wld has copied to this journal from a shared one. */
  #adoptedCheckouts(): string[] {
    const adoption = readAdoption(this.path)
    if (!adoption) return []
    const rootHash = adoption.sourceRootHash ?? readRename(this.path)?.rootHash
    return rootHash ? [rootHash] : this.#checkouts
  }

  history(): Promise<string | undefined> {
    return historyOf(this).catch(() => undefined)
  }

  lastRowTime(): Promise<string | undefined> {
    return lastRowTimeOf(this)
  }

  isRecording(): boolean | null {
    return isRecording(this.path)
  }

  isExportedByAgent(): boolean | undefined {
    const grants = exportGrants()
    if (grants?.length === 0) return false
    if (!grants) return undefined
    if (!namings.uuid.test(this.folder)) {
      return this.#rootHash ? grants.some(({ rootHash }) => rootHash === this.#rootHash) : undefined
    }
    // A grant from before wld had project ids names a path, and ends with the history that it was given for.
    const formerRoots = formerRootsOf(this.path)
    return grants.some(({ projectId, rootHash, historyEpoch }) => {
      if (projectId) return projectId === this.folder
      if (formerRoots.length === 0) return this.#checkouts.includes(rootHash)
      return formerRoots.some((it) => it.rootHash === rootHash && (!historyEpoch || it.epochs.includes(historyEpoch)))
    })
  }

  async findFormerFolder(histories: Map<string, string | undefined>): Promise<string | undefined> {
    const history = await this.history()
    const formerRootHash = readRename(this.path)?.rootHash
    for (const [folder, formerHistory] of histories) {
      if (ageOrderOf(folder) >= ageOrderOf(this.folder)) continue
      const former = new WldJournal(this.#root, folder)
      // An older wld may have started another journal under the former name since.
      if (history && history === formerHistory && history !== (await former.history())) return folder
      // The note that wld leaves at a rename also identifies a journal that has been cleared since.
      if (formerRootHash && formerRootHash === former.#rootHash && !existsSync(former.path)) return folder
    }
    return undefined
  }
}
