// What a reader of a Session is shown, and so all that is uploaded. Whoever holds a link can write anything, so the
// schemas take any value: a malformed field falls back to empty, and a malformed item to the kind `unknown`.
import * as v from 'valibot'

const text = v.fallback(v.string(), '')
const maybe = <T extends v.GenericSchema>(schema: T) => v.fallback(v.optional(schema), undefined)
const listOf = <T extends v.GenericSchema>(schema: T) => v.fallback(v.array(schema), () => [])
const amount = v.pipe(v.number(), v.finite(), v.minValue(0))
const count = v.fallback(v.pipe(amount, v.safeInteger()), 0)
const flag = maybe(v.literal(true))
const time = maybe(
  v.pipe(
    v.string(),
    v.check((value) => /^\d{4}-[\d:.TZ-]{19}$/.test(value) && !Number.isNaN(Date.parse(value))),
  ),
)

/** Base64 of a bitmap, safe in a `data:` URL. */
export const Image = v.object({
  mimeType: v.picklist(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  data: v.pipe(
    v.string(),
    v.check((data) => !/[^A-Za-z0-9+/=]/.test(data)),
  ),
})
export type Image = v.InferOutput<typeof Image>

const place = {
  /** `<segment>-<entry>` or `<segment>-<entry>-<block>`, by position, so a later export of the Session keeps it. */
  id: v.pipe(v.string(), v.regex(/^\d{1,9}(?:-\d{1,9}){1,2}$/)),
  /** An index into the header's segments. */
  segment: count,
  time,
  /** "User", or the Agent that was active. */
  speaker: text,
  abandoned: flag,
  /** The name or task of the subagent whose work this is. */
  subagent: maybe(v.string()),
}
/** Null stands for an image that was left out. */
const images = maybe(v.array(v.fallback(v.nullable(Image), null)))

const KnownItem = v.variant('kind', [
  /** Plain text. */
  v.object({ ...place, kind: v.literal('user'), text, images }),
  /** Markdown. */
  v.object({ ...place, kind: v.literal('assistant'), text, images, model: maybe(v.string()) }),
  v.object({ ...place, kind: v.literal('thinking'), text }),
  /** A call with its result, or a command that the user ran, which has the name "shell". */
  v.object({
    ...place,
    kind: v.literal('tool'),
    name: text,
    /** One short line: the path, command or query. */
    subject: text,
    /** A value that is no string is indented JSON. */
    input: listOf(v.object({ name: text, value: text })),
    /** Absent if no result was recorded. */
    output: maybe(v.string()),
    /** Lines that start with "+", "-" or anything else, which is context. */
    diff: maybe(v.string()),
    failed: flag,
    images,
  }),
  /** Markdown that stands for what came before, or for a branch that was left. */
  v.object({ ...place, kind: v.literal('compaction'), text, tokensBefore: maybe(amount) }),
  v.object({ ...place, kind: v.literal('branch_summary'), text }),
  /** Plain text: a change of model, thinking level or Agent, a notice, or an error. */
  v.object({ ...place, kind: v.literal('status'), text, failed: flag, images }),
  /** A system prompt, as plain text. */
  v.object({ ...place, kind: v.literal('system'), text }),
  /** Only the name of its type is kept. */
  v.object({ ...place, kind: v.literal('unknown'), type: text }),
])
export type Item = v.InferOutput<typeof KnownItem>
export type ToolItem = Extract<Item, { kind: 'tool' }>

const OtherItem = v.object({ ...place, id: maybe(place.id), kind: text })

/** A sum over the model requests that gave the figure. It is null if none did; `missing` counts those that did not. */
const Total = v.fallback(v.object({ sum: v.nullable(amount), missing: count }), { sum: null, missing: 0 })
export type Total = v.InferOutput<typeof Total>

const orEmpty = <T extends v.ObjectEntries>(entries: T) =>
  v.fallback(v.object(entries), () => v.parse(v.object(entries), {}))

export const Header = orEmpty({
  name: text,
  project: text,
  createdAt: time,
  updatedAt: time,
  segments: listOf(v.object({ label: text })),
  artifacts: listOf(v.object({ kind: text, title: text, path: text })),
  plans: listOf(v.object({ name: text, purpose: text })),
  /** Abandoned branches count: they were paid for. The cost is in US dollars. */
  totals: orEmpty({
    requests: count,
    /** The requests that a fork repeats. They are in no total, since they count for the Session that made them. */
    inheritedRequests: maybe(amount),
    input: Total,
    output: Total,
    cacheRead: Total,
    cacheWrite: Total,
    cost: Total,
    /** Whether the cost is an estimate at list prices, and not the agent's own record. */
    isCostEstimated: flag,
  }),
  /** How many places were redacted. */
  redacted: orEmpty({ secrets: count, homePaths: count }),
  leftOut: orEmpty({ images: count, systemPrompts: count }),
})
export type Header = v.InferOutput<typeof Header>

export interface Session {
  header: Header
  items: Item[]
}

/** Reads the items of one Session in order, and gives each an id that no other has. */
export function itemReader(): (value: unknown) => Item {
  const ids = new Set<string>()
  return (value) => {
    const item = readItem(value)
    if (!item.id || ids.has(item.id)) item.id = `x-${ids.size}`
    ids.add(item.id)
    return item
  }
}

function readItem(value: unknown): Item {
  const known = v.safeParse(KnownItem, value)
  if (known.success) return known.output
  const { kind, id = '', ...rest } = v.parse(OtherItem, { ...(typeof value === 'object' && value) })
  return { ...rest, id, kind: 'unknown', type: kind }
}

/** Reads `{header, items}`, as an exported file holds it. */
export function readSession(value: unknown): Session {
  const { header, items } = v.parse(orEmpty({ header: Header, items: listOf(v.unknown()) }), value)
  return { header, items: items.map(itemReader()) }
}
