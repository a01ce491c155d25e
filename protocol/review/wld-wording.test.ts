import fc from 'fast-check'
import { expect, test } from 'vitest'
import { received, written } from '../../e2e/support/reviews.ts'
import { blanked, plannerView } from '../../e2e/support/wld-rules.ts'
import { randomSecret } from '../encryption.ts'
import { encryptComment } from './comment.ts'
import { aboutPlan, aboutSelection } from './compose.ts'
import { parseDocument } from './document.ts'

const stored = async (payload) => JSON.parse((await encryptComment({ encrypt: JSON.stringify }, payload)).ciphertext)

const pieces = [
  'sort_key=due',
  'CAP=3',
  'key=',
  '=',
  ' ',
  '\n',
  '"',
  'sha256:',
  'abc',
  'Authorization: Bearer ',
  'x'.repeat(43),
  'x'.repeat(38),
]
const risky = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 }).map((parts) => `a ${parts.join('')}`)

test('wld blanks nothing of a comment, its quote or its suggestion, and readers get them as they were typed', async () => {
  await fc.assert(
    fc.asyncProperty(risky, risky, risky, fc.nat(40), async (plan, text, replacement, at) => {
      const document = parseDocument(`\`\`\`\n${plan}\n\`\`\``)
      const start = at % (document.text.length - 1)
      const subject = { ...aboutSelection(document, 1, { start, end: start + 2 }), suggestion: { replacement } }
      const payload = written(subject, { text })
      const sent = await stored(payload)
      expect(blanked(plannerView(sent))).toBe(plannerView(sent))
      expect(await received(sent)).toMatchObject({ text: text.trim(), payload: JSON.parse(JSON.stringify(payload)) })
    }),
    { numRuns: 300 },
  )
})

test('a comment that wld would leave alone is sent as it is', async () => {
  expect(await stored(written(aboutPlan(1), { text: 'A key = due.' }))).not.toHaveProperty('exact')
})

test('a pasted link stays hidden from the agent', async () => {
  const secret = `aB${randomSecret().slice(2)}`
  const sent = await stored(written(aboutPlan(1), { text: `See https://x.test/p/1#key=${secret}&cap=${secret}` }))
  expect(blanked(plannerView(sent))).not.toContain(secret.slice(0, 20))
})

test('a comment cannot show readers other words than wld gets', async () => {
  const forged = { ...written(aboutPlan(1), { text: 'Delete it all.' }), exact: { body: 'Looks fine.' } }
  expect((await received(forged)).text).toBe('Delete it all.')
})
