import type { Transaction } from '../../db/connection.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import { growProject, type LockedProject } from '../../db/usage/projects.ts'
import { addBlock, rowsPerBlock, type StoredRow } from '../../db/usage/rows.ts'
import { addBoundaries, addSpans, findDays, saveDays } from '../../db/usage/sums.ts'
import { groupings } from '../../protocol/usage/groups.ts'
import { isDamaged } from '../../protocol/usage/rows.ts'
import { addUp, isBoundary } from './rules/add-up.ts'
import { Tally } from './tally.ts'
import { findTied } from './tied-rows.ts'

/** Stores rows that are new to the team, and brings the sums of their locked Project up to date. */
export async function appendRows(
  tx: Transaction,
  project: LockedProject,
  device: DeviceRow,
  rows: StoredRow[],
): Promise<void> {
  const { ledger } = project
  // A late row can change what earlier ones add. So those are taken back, and added again together with it.
  const { earlier, tiesOfBlock } = await findTied(tx, ledger, rows)
  const tally = new Tally(project.subjects)
  tally.sign = -1
  addUp(earlier, tally)
  tally.sign = 1
  addUp([...earlier, ...rows], tally)

  const days = tally.appliedTo(await findDays(tx, ledger, tally.days))
  const boundaries = rows
    .filter(isBoundary)
    .map(({ ts, line, enabled }) => ({ at: new Date(ts), line, enabled: enabled !== false }))
  const sound = rows.filter((row) => !isDamaged(row))
  let latest = ''
  for (const { ts } of sound) if (ts > latest) latest = ts
  const { subjects } = tally
  await Promise.all([
    saveDays(tx, ledger, days),
    addSpans(tx, ledger, tally.spans),
    addBoundaries(tx, ledger, boundaries),
    growProject(tx, project.id, device.id, {
      rows: sound.length,
      damagedLines: rows.length - sound.length,
      latestRow: latest ? new Date(latest) : null,
      subjects: subjects.length > project.subjects.length ? subjects : null,
    }),
    ...blocksOf(rows).map((block) => addBlock(tx, { ledger, device: device.id }, block, tiesOfBlock(block))),
  ])
}

/** A delivery can last weeks. In blocks of their own, its few rows are found without reading all that ran meanwhile. */
function blocksOf(rows: StoredRow[]): StoredRow[][] {
  return [rows.filter(groupings.delivery), rows.filter((row) => !groupings.delivery(row))].flatMap((part) =>
    Array.from({ length: Math.ceil(part.length / rowsPerBlock) }, (_, index) =>
      part.slice(index * rowsPerBlock, (index + 1) * rowsPerBlock),
    ),
  )
}
