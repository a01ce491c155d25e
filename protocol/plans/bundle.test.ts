import fc from 'fast-check'
import { expect, test } from 'vitest'
import { inReadingOrder, packBundle, resolvePath, unpackBundle } from './bundle.ts'
import { toPlanFile } from './plan-file.ts'

const hash = 'a'.repeat(64)
const markers = ['<!-- planhouse:file other.md -->', `<!-- planhouse:image ${hash} 1 x.png -->`]

test('any files come back as they were packed, even if they hold lines like markers', () => {
  const line = fc.oneof(fc.constantFrom('', '```', ...markers, `\\${markers[0]}`), fc.string())
  const text = fc.array(line).map((lines) => lines.join('\n'))
  const names = fc.constantFrom([''], ['README.md'], ['README.md', 'a b.md', 'sub/é.md'])
  const images = fc.constantFrom([], [{ path: '../x y.png', hash, size: 3 }])
  fc.assert(
    fc.property(names, fc.array(text, { minLength: 3, maxLength: 3 }), images, (paths, texts, images) => {
      const bundle = { files: paths.map((path, index) => ({ path, text: texts[index] })), images }
      expect(unpackBundle(packBundle(bundle))).toEqual(bundle)
    }),
  )
})

test.each(['../a.md', '/a.md', 'a/../../b.md', '.git/a.md', 'GIT~1/a.md', 'a\\b.md', 'C:/a.md', 'a//b.md', 'run.sh'])(
  'a marker that names %s begins no file, and stays in the text',
  (path) => {
    const marker = `<!-- planhouse:file ${path} -->`
    expect(unpackBundle(`<!-- planhouse:file a.md -->\n${marker}`).files).toEqual([{ path: 'a.md', text: marker }])
  },
)

test("what wld's agent writes above, between and below the markers lands in a file", () => {
  const body = `Above\n<!-- planhouse:file b.md -->\nB\n${markers[1]}\nBelow\n<!-- planhouse:file a.md -->\nA`
  const file = toPlanFile({ metadata: { status: 'draft' }, body })
  expect(file.preface).toBe('')
  expect(unpackBundle(file.body).files.map(Object.values)).toEqual([
    ['README.md', 'Above'],
    ['a.md', 'A'],
    ['b.md', 'B\nBelow'],
  ])
})

test('a README comes first, then files by their numbers, then folders', () => {
  const paths = ['readme.md', '2-b.md', '10-a.md', 'Zed.md', 'api/README.md', 'api/a.md']
  const sorted = paths.toReversed().map((path) => ({ path }))
  expect(sorted.sort(inReadingOrder).map(({ path }) => path)).toEqual(paths)
})

test.each([
  ['./a%20b.png?raw=true#dark', 'sub/a b.png'],
  ['../../a.png', '../a.png'],
  ['/docs/a.png', '/docs/a.png'],
  ['https://example.com/a.png', undefined],
  ['//example.com/a.png', undefined],
])('the address %s in sub/plan.md leads to %s', (address, path) => {
  expect(resolvePath('sub/plan.md', address)).toBe(path)
})
