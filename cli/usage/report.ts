import { reportCsv } from '../../protocol/usage/csv.ts'
import type { ReportQuery } from '../../protocol/usage/report.ts'
import type { Store } from '../../server/context.ts'
import { buildReport } from '../../server/usage/report.ts'
import type { Output } from '../terminal.ts'
import { reportText } from './report-text.ts'

export async function report(store: Store, flags: ReportQuery & { csv?: boolean }): Promise<Output> {
  const json = await buildReport(store, flags)
  return { text: flags.csv ? reportCsv(json).trimEnd() : reportText(json), json }
}
