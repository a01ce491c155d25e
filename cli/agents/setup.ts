import { join } from 'node:path'
import { agents } from '../../agents/list.ts'
import type { Installation, SetupEdit } from '../../agents/setup/edit.ts'
import { applyEdit, type Direction, neededEdits } from '../../client/agent/setup.ts'
import { serverUrl } from '../../client/find-server.ts'
import { lastingPath } from '../../client/lasting-path.ts'
import { Failure } from '../../protocol/errors.ts'
import { findHome } from '../config/home.ts'
import { canAsk, confirm, type Output, printNote } from '../terminal.ts'

interface SetupFlags {
  remove?: boolean
  yes?: boolean
  server?: string
}

export async function setup(name: string, { remove, yes, server }: SetupFlags, buildFolder: string): Promise<Output> {
  const agent = agents.find((it) => it.name === name.toLowerCase())
  if (!agent?.setup) {
    const names = agents.filter((it) => it.setup).map((it) => it.name)
    throw new Failure('bad_option', `There is no set-up for "${name}". Choose from: ${names.join(', ')}.`)
  }
  const direction = remove ? 'remove' : 'add'
  const edits = await neededEdits(agent.setup(installation(buildFolder, server), process.env), direction)
  const json = { agent: agent.name, installed: !remove, changed: edits.map(({ path }) => path) }
  if (edits.length === 0)
    return { json, text: `Nothing to change: ${agent.title} is ${remove ? 'not' : 'already'} set up.` }

  for (const edit of edits) printNote(describe(edit, direction))
  if (!yes) {
    if (!canAsk()) throw new Failure('needs_confirmation', 'Nothing was changed. To make these changes, add --yes.')
    await confirm('Make these changes?')
  }
  for (const edit of edits) await applyEdit(edit, direction)
  if (remove) return { json, text: `Removed. Restart ${agent.title}.` }
  const hookAdvice = '\nTo put every plan of a project through review, run there: planhouse hook on'
  return {
    json,
    text: `Done. Restart ${agent.title}, and ask it for a team review of a plan.${agent.name === 'claude' ? hookAdvice : ''}`,
  }
}

function installation(buildFolder: string, server: string | undefined): Installation {
  const home = findHome(process.env)
  return {
    command: [lastingPath(process.execPath), lastingPath(join(buildFolder, 'planhouse.js'))],
    options: server === undefined ? [] : ['--server', serverUrl(server, '--server')],
    env: home.source === 'default' ? {} : { PLANHOUSE_HOME: home.value },
  }
}

function describe({ path, part, shown }: SetupEdit, direction: Direction): string {
  return direction === 'remove'
    ? `Remove ${part} from ${path}`
    : `Add ${part} to ${path}:\n${shown.replace(/^/gm, '  + ')}\n`
}
