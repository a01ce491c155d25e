import type { Names, Parcel } from '../../protocol/exporters/parcels.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import type { Transaction } from '../connection.ts'
import { blocksById } from '../usage/rows.ts'

/** What parcels refer to. The outbox holds no copy of a row, so a clear leaves none behind. */
export interface ParcelContents {
  rows: Map<number, Row[]>
  projects: Map<string, Names & { personId: string }>
}

/** Under the destination's lock, no clear can take the rows meanwhile. */
export async function findContents(tx: Transaction, parcels: Parcel[]): Promise<ParcelContents> {
  const ledgers = new Set(parcels.flatMap(({ ledger }) => ledger ?? []))
  const blocksOf = (ledger: number): number[] => parcels.filter((it) => it.ledger === ledger).map(({ block }) => block)
  const [projects, ...blocks] = await Promise.all([
    tx<(Names & { id: string; personId: string })[]>`
      select projects.id, person_id, projects.name as project_name, people.name as person_name
      from projects join people on people.id = person_id
      where projects.id = any(${parcels.map(({ projectId }) => projectId)}::uuid[])`,
    ...[...ledgers].map((ledger) => blocksById(tx, ledger, blocksOf(ledger))),
  ])
  return {
    rows: new Map(blocks.flat().map(({ id, rows }) => [id, rows])),
    projects: new Map(projects.map((project) => [project.id, project])),
  }
}
