import type { Report, ReportGrouping } from '../../protocol/usage/report.ts'
import { wholeTeam } from '../../server/team/readers.ts'
import { buildReport } from '../../server/usage/report.ts'
import { groupedCsv, reportCsv, reportJson } from '../../server/usage/report-formats.ts'
import { printPieces } from '../terminal.ts'
import { reportText } from './report-text.ts'
import { type FilterFlags, filtersOf, withUsage } from './whose.ts'

/** It prints by itself, because a long report's JSON or CSV is too large to be held as one text. */
export async function report(
  buildFolder: string,
  flags: FilterFlags & { csv?: boolean; by?: ReportGrouping },
): Promise<undefined> {
  const { csv, json, by } = flags
  const query = { ...filtersOf(flags), omit: json || (csv && !by) ? undefined : ('projectDetails' as const) }
  await withUsage(flags, buildFolder, {
    async ofTeam(store) {
      const built = await buildReport(store, wholeTeam, query)
      if (csv) await printPieces(by ? groupedCsv(built, by) : reportCsv(built))
      else await printPieces(json ? reportJson(built, 2) : [reportText(built.report, by)])
    },
    async own(usage) {
      if (csv) {
        for await (const piece of usage.csv('usage', { ...query, by })) await printPieces([piece])
        return
      }
      const own = await usage.json<Report>('usage', query)
      await printPieces([json ? JSON.stringify(own, null, 2) : reportText(own, by, 'Your usage')])
    },
  })
  if (!csv) await printPieces(['\n'])
}
