// Arbitraries that damage a sound input, which gets further into a reader than noise does.
import fc from 'fast-check'

const marks = ['\n', '\r\n', '\0', '\ufeff', '"', '\\', '{', '}', '[', ']', ',', '%', '#', '&', '/', '1e999', '\\ud800']

const edit = fc.record({
  at: fc.noBias(fc.nat()),
  removed: fc.oneof(fc.nat(2), fc.nat(200)),
  added: fc.oneof(fc.uint8Array({ maxLength: 4 }), fc.constantFrom(...marks)),
})

export const damagedBytes = (sound) =>
  fc.array(edit, { minLength: 1, maxLength: 4 }).map((edits) =>
    edits.reduce((bytes, { at, removed, added }) => {
      const start = at % (bytes.length + 1)
      return Buffer.concat([bytes.subarray(0, start), Buffer.from(added), bytes.subarray(start + removed)])
    }, Buffer.from(sound)),
  )

const awkward = fc.constantFrom(
  ...[
    null,
    true,
    -1,
    0,
    0.5,
    2 ** 31,
    2 ** 53 - 1,
    1e308,
    '',
    '\0',
    '\ud800',
    '__proto__',
    'constructor',
    [],
    {},
    [[]],
  ],
  '0000-01-01T00:00:00Z',
  '9999-12-30T23:59:59.999Z',
  '2026-02-30T00:00:00.000Z',
  'x'.repeat(5000),
  { toString: 1, valueOf: 1 },
  { length: 1e9 },
)

function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([key, part]) => [[...path, key], ...pathsIn(part, [...path, key])])
}

/** Valid JSON, in which a few values are of another type, extreme or missing. */
export function damagedJson(sound) {
  const paths = pathsIn(sound)
  const replacement = fc.oneof({ arbitrary: awkward, weight: 4 }, fc.jsonValue({ maxDepth: 2 }), fc.constant(undefined))
  const change = fc.tuple(fc.noBias(fc.nat(paths.length - 1)), replacement)
  return fc.array(change, { minLength: 1, maxLength: 5 }).map((changes) => {
    const copy = structuredClone(sound)
    for (const [index, value] of changes) {
      const parent = paths[index].slice(0, -1).reduce((part, key) => part?.[key], copy)
      if (typeof parent === 'object' && parent !== null) parent[paths[index].at(-1)] = structuredClone(value)
    }
    return copy
  })
}
