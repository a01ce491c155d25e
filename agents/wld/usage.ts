import { existsSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import type { JournalFormat } from '../usage-source.ts'
import { wldHome } from './home.ts'
import { findJournals, WldJournal } from './journal.ts'
import { isRecordingOn } from './settings.ts'
import { rowsFile } from './tail.ts'

const rootName = 'workflow-metrics'

export const wldUsage: JournalFormat = {
  kind: 'journals',
  findRoot(named) {
    const root = named === undefined ? wldHome(rootName) : checkedRoot(resolve(named))
    return existsSync(root) ? realpathSync(root) : root
  },
  findJournals,
  journalAt: (root, folder) => new WldJournal(root, folder),
  isInstalled: () => existsSync(wldHome()),
  isRecordingOn,
  howToRecord: 'add "workflowMetrics": true to ~/.wld/settings.json',
}

function checkedRoot(root: string): string {
  const refusal = (problem: string): Failure => new Failure('bad_option', `--from ${root} ${problem}.`)
  if (!existsSync(root)) throw refusal('does not exist')
  if (existsSync(join(root, rowsFile))) throw refusal("is one project's journal. Name the folder that holds it")
  if (existsSync(join(root, rootName))) throw refusal(`holds the folder of journals. Name ${join(root, rootName)}`)
  return root
}
