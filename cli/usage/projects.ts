import { listProjects } from '../../db/team/projects.ts'
import { inFlightNotice } from '../../protocol/exporters/console.ts'
import { type ClearResult, clearingLimits } from '../../protocol/team/console.ts'
import type { Store } from '../../server/context.ts'
import { renameProject } from '../../server/team/projects.ts'
import { clearProjects } from '../../server/usage/clear.ts'
import { checkedName, confirmUnlessYes, pick } from '../team/arguments.ts'
import { counted, localTime } from '../team/format.ts'
import { type Output, table } from '../terminal.ts'

export async function list({ sql }: Store): Promise<Output> {
  const projects = await listProjects(sql)
  const rows = projects.map(({ id, name, source, person, rows, lastRowAt, clearedAt }) => [
    name,
    source,
    person.isRemoved ? `${person.name} (removed)` : person.name,
    rows.toLocaleString('en'),
    localTime(lastRowAt),
    localTime(clearedAt),
    id,
  ])
  const heading = ['Project', 'Source', 'Person', 'Rows', 'Last row', 'Cleared', 'Id']
  return { text: rows.length ? table([heading, ...rows]) : noProjectYet, json: projects }
}

const noProjectYet = 'No project has been collected yet. "planhouse collect" sends them from a laptop.'

export async function rename(store: Store, which: string, newName: string): Promise<Output> {
  const { id, name: oldName } = pick('project', await listProjects(store.sql), which)
  const name = checkedName(newName)
  await renameProject(store, id, name)
  return { text: `${oldName} is now called ${name}.`, json: { id, name } }
}

export async function clear(store: Store, which: string[], flags: { yes?: boolean }): Promise<Output> {
  const all = await listProjects(store.sql)
  const projects = which.map((text) => pick('project', all, text))
  const names = projects.map(
    ({ name, source, person, rows }) => `${name} (${person.name}, ${source}, ${counted(rows, 'row')})`,
  )
  await confirmUnlessYes([...clearingLimits, `Clear the history of ${names.join(', ')}?`].join('\n'), flags.yes)
  const results = await clearProjects(
    store,
    projects.map(({ id }) => id),
  )
  return { text: results.map(describeClear).join('\n'), json: results }
}

export function describeClear({ name, rows, result, wasInFlight }: ClearResult): string {
  const rest = result === 'hidden' ? ' They are out of every report, and the server goes on removing them.' : ''
  return `Cleared ${counted(rows, 'row')} of ${name}.${rest} ${inFlightNotice(wasInFlight)}`
}
