import { Readable } from 'node:stream'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { addDays } from '../../protocol/usage/dates.ts'
import type { Store } from '../context.ts'
import { jsonHeaders } from '../http/replies.ts'
import type { HttpContext } from '../http/route.ts'
import { buildReport } from './report.ts'
import { reportCsv, reportJson } from './report-formats.ts'

export async function reportReply(store: Store, { req }: HttpContext): Promise<Response> {
  const { format, wait, ...filters } = req.query()
  const isCsv = format === 'csv'
  const query = { ...filters, project: req.queries('project'), ...(isCsv && { omit: undefined }) }
  const built = await buildReport(store, query, Number(wait) > 0 ? Math.min(Number(wait), 3600) * 1000 : undefined)
  if (!isCsv) return streamed(reportJson(built), jsonHeaders)
  const { start, end } = built.report.period
  const headers = {
    ...jsonHeaders,
    'content-type': 'text/csv; charset=utf-8',
    'content-disposition': `attachment; filename="usage-${start}-to-${addDays(end, -1)}.csv"`,
  }
  // The byte order mark tells Excel that the file is UTF-8.
  return streamed(reportCsv(built), headers, '\ufeff')
}

const chunkLength = 64 * 1024

function streamed(pieces: Iterable<string>, headers: Record<string, string>, opening = ''): Response {
  async function* chunks(): AsyncGenerator<Buffer> {
    let text = opening
    for (const piece of pieces) {
      text += piece
      if (text.length < chunkLength) continue
      yield Buffer.from(text)
      text = ''
      await letOthersRun()
    }
    yield Buffer.from(text)
  }
  return new Response(Readable.toWeb(Readable.from(chunks(), { objectMode: false })) as ReadableStream, { headers })
}
