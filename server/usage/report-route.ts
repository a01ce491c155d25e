import { Readable } from 'node:stream'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { addDays } from '../../protocol/usage/dates.ts'
import type { Context, Store } from '../context.ts'
import { jsonHeaders } from '../http/replies.ts'
import type { HttpContext, Route } from '../http/route.ts'
import type { Reader } from '../team/readers.ts'
import { readerByBearer } from '../team/report-tokens.ts'
import { buildReport } from './report.ts'
import { reportCsv, reportJson } from './report-formats.ts'

const parameters = {
  start: 'The first day, as YYYY-MM-DD',
  end: 'The day after the last',
  tz: 'An IANA time zone',
  project: 'An id or a name; may be repeated',
  person: 'An id or a name',
  format: '"csv" for CSV',
}

export function reportRoutes(context: Context): Route[] {
  return [
    {
      method: 'GET',
      path: '/api/reports/usage',
      summary: 'The usage report, as "planhouse report --json" prints it',
      tokens: ['report', 'device'],
      parameters: Object.entries(parameters).map(([name, description]) => ({
        name,
        in: 'query',
        required: false,
        description,
      })),
      status: 200,
      reply: 'application/json',
      handle: async (c) => reportReply(context, await readerByBearer(context, c.env.incoming), c),
    },
  ]
}

export async function reportReply(store: Store, reader: Reader, { req }: HttpContext): Promise<Response> {
  const { format, wait, ...filters } = req.query()
  const isCsv = format === 'csv'
  const query = { ...filters, project: req.queries('project'), ...(isCsv && { omit: undefined }) }
  const built = await buildReport(
    store,
    reader,
    query,
    Number(wait) > 0 ? Math.min(Number(wait), 3600) * 1000 : undefined,
  )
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
