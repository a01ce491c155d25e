import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseDocument } from '../../../protocol/review/document.ts'
import { compareTrees } from './compare.ts'

const compare = (older, newer) => compareTrees(parseDocument(older).root, parseDocument(newer).root)

/** The comparison as text, with [-removed-] and {+added+} parts. */
function spell(node) {
  if (typeof node === 'string') return node
  const text = node.children.map(spell).join('')
  if (node.tag === 'del' || node.attributes.change === 'removed') return `[-${text}-]`
  return node.tag === 'ins' || node.attributes.change === 'added' ? `{+${text}+}` : text
}

const blocksOf = (node) => (node.block === undefined ? (node.children ?? []).flatMap(blocksOf) : [node])
const without = (pattern, text) => text.replace(pattern, '').replace(/\[-|-]|{\+|\+}/g, '')
const [removed, added] = [/\[-.*?-]/gs, /{\+.*?\+}/gs]

test.each([
  ['a word', 'Use the old queue now.', 'Use the new queue now.', 'Use the [-old-]{+new+} queue now.'],
  [
    'a phrase, whole',
    'We go up north on this day.',
    'We go down south on this day.',
    'We go [-up north-]{+down south+} on this day.',
  ],
  [
    'words in Japanese',
    '私たちは東京で会議を行います',
    '私たちは大阪で会議を行います',
    '私たちは[-東京-]{+大阪+}で会議を行います',
  ],
  ['a list item', '- one\n- two\n- three', '- one\n- three', 'one[-two-]three'],
  ['a cell', '|a|b|\n|-|-|\n|kept here|4|', '|a|b|\n|-|-|\n|kept here|8|', 'abkept here[-4-]{+8+}'],
  ["a link's target", 'See [it](https://a.test).', 'See [it](https://b.test).', '[-See it.-]{+See it.+}'],
  ['a ticked box', '- [ ] ship', '- [x] ship', '[-ship-]{+ship+}'],
  ['a cell that became bold', '|a|\n|-|\n|b|', '|a|\n|-|\n|**b**|', 'a[-b-]{+b+}'],
  ['a paragraph that became bold and was rewrapped', 'a b', '**a\nb**', '[-a b-]{+a\nb+}'],
  ['a list that starts at another number', '1. a\n2. b', '5. a\n6. b', '[-ab-]{+ab+}'],
  ['nothing for a rewrapped paragraph', 'one two\nthree', 'one\ntwo three', 'one\ntwo three'],
])('it marks %s', (_, older, newer, expected) => {
  expect(spell(compare(older, newer))).toBe(expected)
})

test('the steps after a removed one have their new numbers', () => {
  const [list] = compare('1. one\n2. two\n3. three\n4. four', '1. one\n2. three\n3. four').children
  const steps = list.children.map((item) => `${item.attributes.value} ${spell(item)}`)
  expect(steps).toEqual(['1 one', '2 [-two-]', '2 three', '3 four'])
})

const word = fc.constantFrom(
  'a',
  'queue',
  'retry',
  '**bold one**',
  'bold one',
  '`code`',
  '𠮷野家',
  '👩‍💻',
  '[to](https://a.test)',
)
const line = fc.array(word, { minLength: 1, maxLength: 7 }).map((words) => words.join(' '))
const block = fc.tuple(fc.nat(5), line, line).map(([kind, a, b]) => {
  return [a, `## ${a}`, `- ${a}\n  - ${b}`, `> ${a}`, `|h|h|\n|-|-|\n|${a}|${b}|`, `\`\`\`\n${a}\n${b}\n\`\`\``][kind]
})
const plan = fc.array(block, { maxLength: 6 }).map((blocks) => blocks.join('\n\n'))

test('a comparison holds both revisions whole, and the newer keeps its blocks', () => {
  fc.assert(
    fc.property(plan, plan, (older, newer) => {
      const [tree, { text, blocks }] = [compare(older, newer), parseDocument(newer)]
      expect(without(added, spell(tree))).toBe(spell(parseDocument(older).root))
      expect(blocksOf(tree).map((element) => [element.block, without(removed, spell(element))])).toEqual(
        blocks.map(({ start, end }, index) => [index, text.slice(start, end)]),
      )
    }),
    { numRuns: 400 },
  )
})

test('whatever counts as edited has marked words in it', () => {
  const elementsOf = (node) => (typeof node === 'string' ? [] : [node, ...node.children.flatMap(elementsOf)])
  fc.assert(
    fc.property(plan, (older) => {
      const edited = elementsOf(compare(older, older.replaceAll('**', ''))).filter(
        ({ attributes }) => attributes.change === 'edited',
      )
      for (const element of edited) expect(spell(element)).toMatch(/\[-|{\+/)
    }),
  )
})
