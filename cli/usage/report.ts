import { Failure, hasCode } from '../../protocol/errors.ts'
import type { ReportQuery } from '../../protocol/usage/report.ts'
import type { Store } from '../../server/context.ts'
import { wholeTeam } from '../../server/team/readers.ts'
import { buildReport } from '../../server/usage/report.ts'
import { reportCsv, reportJson } from '../../server/usage/report-formats.ts'
import { printPieces } from '../terminal.ts'
import { reportText } from './report-text.ts'

/** It prints by itself, because a long report's JSON or CSV is too large to be held as one text. */
export async function report(store: Store, flags: ReportQuery & { csv?: boolean; json?: boolean }): Promise<undefined> {
  const built = await buildReport(
    store,
    wholeTeam,
    flags.csv || flags.json ? flags : { ...flags, omit: 'projectDetails' },
  ).catch(sayWhereToLook)
  await printPieces(flags.csv ? reportCsv(built) : flags.json ? reportJson(built, 2) : [reportText(built.report)])
  if (!flags.csv) await printPieces(['\n'])
}

function sayWhereToLook(error: Error): never {
  if (!hasCode(error, 'not_found')) throw error
  throw new Failure(
    'not_found',
    `${error.message} "planhouse projects list" and "planhouse people list" show the names.`,
  )
}
