import { Readable } from 'node:stream'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { Refusal } from '../../protocol/errors.ts'
import { addDays } from '../../protocol/usage/dates.ts'
import { type ReportQuery, reportGroupings } from '../../protocol/usage/report.ts'
import { sourceNames } from '../../protocol/usage/uploads.ts'
import type { Context } from '../context.ts'
import { jsonHeaders, jsonReply } from '../http/replies.ts'
import type { HttpContext, Route } from '../http/route.ts'
import type { ReportReader } from '../team/readers.ts'
import { readerByBearer } from '../team/report-tokens.ts'
import { buildReport } from './report.ts'
import { groupedCsv, plansCsv, reportCsv, reportJson, runsCsv } from './report-formats.ts'
import { describeRun, listPlans, listRuns } from './runs.ts'

const filters = {
  start: 'The first day, as YYYY-MM-DD',
  end: 'The day after the last',
  month: 'In place of those two: YYYY-MM, "this" or "last"',
  tz: 'An IANA time zone',
  project: 'An id or a name; may be repeated',
  person: 'An id or a name',
  source: sourceNames.join(', '),
  model: 'With or without its provider',
}

type Reply = (context: Context, reader: ReportReader, c: HttpContext) => Promise<Response>

export function reportRoutes(context: Context): Route[] {
  const route = (name: string, summary: string, own: Record<string, string>, reply: Reply): Route => ({
    method: 'GET',
    path: `/api/reports/${name}`,
    summary,
    tokens: ['report', 'device'],
    parameters: Object.entries({ ...filters, ...own }).map(([name, description]) => ({
      name,
      in: 'query',
      required: false,
      description,
    })),
    status: 200,
    reply: 'application/json',
    handle: async (c) => reply(context, await readerByBearer(context, c.env.incoming), c),
  })
  const format = '"csv" for CSV'
  const formats = { format, by: `With CSV, a line for each ${reportGroupings.join(', ')}` }
  const listed = { format, top: 'Only this many', plan: 'Only the work on the Plan with this id' }
  return [
    route('usage', 'The usage report, as "planhouse report --json" prints it', formats, reportReply),
    route('runs', 'Runs, dearest first, as "planhouse runs --json" prints them', listed, runsReply),
    route('run', "One run's models, tools, subagents and course", { id: 'Any unique prefix of its id' }, runReply),
    route('plans', 'What each Plan cost, dearest first', listed, plansReply),
  ]
}

function queryOf({ policy }: Context, { req }: HttpContext): Record<string, string> & ReportQuery {
  return { tz: policy().timeZone, ...req.query(), project: req.queries('project') } as never
}

export const runsReply: Reply = async (context, reader, c) => {
  const query = queryOf(context, c)
  const runs = await listRuns(context, reader, query)
  return query.format === 'csv' ? csvReply('runs', runsCsv(runs)) : streamed(listJson(runs), jsonHeaders)
}

export const plansReply: Reply = async (context, reader, c) => {
  const query = queryOf(context, c)
  const plans = await listPlans(context, reader, query)
  return query.format === 'csv' ? csvReply('plans', plansCsv(plans)) : streamed(listJson(plans), jsonHeaders)
}

export const runReply: Reply = async (context, reader, c) =>
  jsonReply(200, await describeRun(context, reader, queryOf(context, c)))

function* listJson(items: object[]): Generator<string> {
  yield '['
  for (const [index, item] of items.entries()) yield (index > 0 ? ',' : '') + JSON.stringify(item)
  yield ']'
}

export async function reportReply(context: Context, reader: ReportReader, c: HttpContext): Promise<Response> {
  const { format, by, ...query } = queryOf(context, c)
  const grouping = reportGroupings.find((it) => it === by)
  if (by && !grouping) throw new Refusal('bad_request', `"by" must be one of ${reportGroupings.join(', ')}.`)
  const isCsv = format === 'csv'
  const built = await buildReport(context, reader, isCsv ? { ...query, omit: grouping && 'projectDetails' } : query)
  if (!isCsv) return streamed(reportJson(built), jsonHeaders)
  const { start, end } = built.report.period
  return csvReply(`usage-${start}-to-${addDays(end, -1)}`, grouping ? groupedCsv(built, grouping) : reportCsv(built))
}

function csvReply(fileName: string, pieces: Iterable<string>): Response {
  const headers = {
    ...jsonHeaders,
    'content-type': 'text/csv; charset=utf-8',
    'content-disposition': `attachment; filename="${fileName}.csv"`,
  }
  // The byte order mark tells Excel that the file is UTF-8.
  return streamed(pieces, headers, '\ufeff')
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
