// The two read routes: /v2/observations of v4, and /observations of v3.
import type { ObservationsView, ObservationV2 } from '@langfuse/core'
import { parsed, type StoredSpan } from './ingest.ts'
import type { Project } from './project.ts'
import { badRequest, type Reply } from './replies.ts'

export interface ReadRules {
  /** As v3 did before 3.120. */
  ignoresFilter?: boolean
  /** As Langfuse Cloud does on its cheaper plans. */
  hidesAfterDays?: number
}

const fieldGroups: Record<string, (span: StoredSpan) => Partial<ObservationV2>> = {
  basic: ({ name, level, statusMessage, environment, userId, sessionId }) => ({
    name,
    level,
    statusMessage,
    environment,
    userId,
    sessionId,
  }),
  model: ({ model }) => ({ model }),
  usage: ({ usageDetails, costDetails }) => ({ usageDetails, costDetails, totalCost: costDetails.total ?? 0 }),
  metadata: (span) => ({ metadata: mapValues(flatMetadata(span), (value) => parsed(cut(value))) }),
  trace_context: ({ traceName, tags }) => ({ traceName, tags }),
}

export function readV2(project: Project, query: URLSearchParams, rules: ReadRules): Reply {
  const limit = Number(query.get('limit') ?? 50)
  const found = find(project, query, rules)
  if (!found || !(limit >= 1 && limit <= 1000)) return badRequest('Invalid request data')
  const start = Number(atob(query.get('cursor') ?? ''))
  const groups = (query.get('fields') ?? 'core,basic').split(',')
  const data = found.slice(start, start + limit).map((span): ObservationV2 => {
    const { id, traceId, startTime, endTime, parentObservationId, type } = span
    const core = { id, traceId, startTime, endTime, parentObservationId, type, projectId: project.id }
    const prices = { modelId: null, inputPrice: null, outputPrice: null, totalPrice: null }
    return Object.assign(core, prices, ...groups.map((group) => fieldGroups[group]?.(span)))
  })
  const meta = start + limit < found.length ? { cursor: btoa(String(start + limit)) } : {}
  return { status: 200, body: { data, meta } }
}

export function readV1(project: Project, query: URLSearchParams, rules: ReadRules): Reply {
  const [limit, page] = [Number(query.get('limit') ?? 50), Number(query.get('page') ?? 1)]
  const found = find(project, query, rules)
  if (!found || !(limit >= 1 && limit <= 100 && page >= 1)) return badRequest('Invalid request data')
  const data = found.slice((page - 1) * limit, page * limit).map((span): Partial<ObservationsView> => {
    const { sessionId, userId, traceName, tags, added, ...shown } = span
    return {
      ...shown,
      model: span.model || null,
      statusMessage: span.statusMessage || null,
      metadata: { ...mapValues(span.metadata, parsed), ...added },
      calculatedTotalCost: span.costDetails.total ?? 0,
    }
  })
  const meta = { page, limit, totalItems: found.length, totalPages: Math.ceil(found.length / limit) }
  return { status: 200, body: { data, meta } }
}

/** Newest first; undefined for a filter that the double does not know. */
function find(project: Project, query: URLSearchParams, rules: ReadRules): StoredSpan[] | undefined {
  const filter = rules.ignoresFilter ? [] : parsed(query.get('filter') ?? '[]')
  if (!Array.isArray(filter) || filter.length > 1 || !filter.every(isIdFilter)) return undefined
  const hiddenBefore = rules.hidesAfterDays ? Date.now() - rules.hidesAfterDays * 86_400_000 : 0
  const from = Math.max(hiddenBefore, Date.parse(query.get('fromStartTime') ?? '1970-01-01'))
  const to = Date.parse(query.get('toStartTime') ?? '9999-12-31')
  if (Number.isNaN(from + to)) return undefined
  return project
    .readable(filter[0]?.value)
    .filter(({ startTime }) => Date.parse(startTime) >= from && Date.parse(startTime) < to)
    .sort((a, b) => Date.parse(b.startTime) - Date.parse(a.startTime))
}

function isIdFilter({ type, column, operator, value }: Record<string, unknown>): boolean {
  return (
    type === 'stringOptions' && column === 'id' && operator === 'any of' && Array.isArray(value) && value.length > 0
  )
}

function flatMetadata({ metadata, added }: StoredSpan): Record<string, unknown> {
  const flat = { ...metadata }
  for (const [group, values] of Object.entries(added)) {
    for (const [key, value] of Object.entries(values)) flat[`${group}.${key}`] = value
  }
  return flat
}

function cut(value: unknown): unknown {
  return typeof value === 'string' ? value.slice(0, 200) : value
}

function mapValues(values: Record<string, unknown>, change: (value: unknown) => unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, change(value)]))
}
