import type { Confirmation, ExportContext } from '../protocol/exporters/contract.ts'
import { type LangfuseReply, request } from './api.ts'
import { matches, type StoredSpan } from './compare.ts'
import { refusalOf } from './replies.ts'
import type { LangfuseSpan } from './span.ts'

export const idsPerRead = 100

type Query = Record<string, string>

interface ReadApi {
  route: string
  query: Query
  /** Returns the query for the page after this one, if there is one. */
  next(meta: Record<string, unknown>): Query | undefined
}

const v4: ReadApi = {
  route: '/v2/observations',
  query: { limit: '1000', fields: 'core,basic,model,usage,metadata,trace_context' },
  next: ({ cursor }) => (cursor ? { cursor: String(cursor) } : undefined),
}
const v3: ReadApi = {
  route: '/observations',
  query: { limit: '100' },
  next: ({ page, totalPages }) => (Number(page) < Number(totalPages) ? { page: `${Number(page) + 1}` } : undefined),
}

/** For each endpoint, the API that last answered is asked first, because reads are scarce. */
const knownApis = new Map<string, ReadApi>()

export async function probeReadRoute(context: ExportContext): Promise<void> {
  if (!knownApis.has(context.endpoint)) await readPage(context, { limit: '1' })
}

/** An observation that makes no span is never found. */
export async function readBack(spans: (LangfuseSpan | undefined)[], context: ExportContext): Promise<Confirmation[]> {
  const rows: StoredSpan[] = []
  let failure: Confirmation | undefined
  // Neighbours in time go together, which keeps the time bounds of each query narrow.
  const unread = spans.filter((span) => span !== undefined).sort((a, b) => a.startTime - b.startTime)
  while (unread.length > 0 && !failure) failure = await readRows(unread.splice(0, idsPerRead), context, rows)

  return spans.map((span) => {
    if (!span) return { status: 'not_found_yet' }
    const [row, ...copies] = rows.filter(({ id, traceId }) => id === span.id && traceId === span.traceId)
    if (!row) return failure ?? { status: 'not_found_yet' }
    return { status: copies.length === 0 && matches(span, row) ? 'present' : 'mismatch' }
  })
}

/** Adds what it finds to `rows`. If a read fails, it returns what to say of the spans that were not found. */
async function readRows(
  spans: LangfuseSpan[],
  context: ExportContext,
  rows: StoredSpan[],
): Promise<Confirmation | undefined> {
  const ids = new Set(spans.map(({ id }) => id))
  const starts = spans.map(({ startTime }) => startTime)
  const query = {
    filter: JSON.stringify([{ type: 'stringOptions', column: 'id', operator: 'any of', value: [...ids] }]),
    fromStartTime: new Date(Math.min(...starts)).toISOString(),
    toStartTime: new Date(Math.max(...starts) + 1).toISOString(),
  }
  // New rows push old ones onto v3's next page, where they must not pass for copies.
  const seen = new Set<string>(rows.map(({ id }) => id))
  for (let page: Query | undefined = {}; page; ) {
    const { api, reply } = await readPage(context, { ...query, ...page })
    const { data, meta } = reply.kind === 'answer' && reply.status === 200 ? reply.body : {}
    if (!Array.isArray(data)) {
      const retryAfterMs = reply.kind === 'answer' && reply.waitMs
      return {
        status: 'not_found_yet',
        lookupFailed: true,
        code: refusalOf(reply).code,
        ...(retryAfterMs && { retryAfterMs }),
      }
    }
    // Early v3 ignores the filter.
    const found: StoredSpan[] = data.filter((row) => ids.has(row?.id) && !seen.has(row.id))
    rows.push(...found)
    if (api === v3) for (const { id } of found) seen.add(id)
    page = api.next(Object(meta))
  }
  return undefined
}

/** Chooses by what answers, not by version, and notices an upgrade. */
async function readPage(context: ExportContext, query: Query): Promise<{ api: ReadApi; reply: LangfuseReply }> {
  const read = async (api: ReadApi): Promise<{ api: ReadApi; reply: LangfuseReply }> => {
    const reply = await request(context, `${api.route}?${new URLSearchParams({ ...api.query, ...query })}`)
    if (reply.kind === 'answer' && reply.status === 200) knownApis.set(context.endpoint, api)
    return { api, reply }
  }
  const { api, reply } = await read(knownApis.get(context.endpoint) ?? v4)
  const isAbsent = reply.kind === 'answer' && (reply.status === 404 || reply.status === 501)
  return isAbsent ? read(api === v4 ? v3 : v4) : { api, reply }
}
