import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { toSession } from '../../agents/wld/session.ts'
import { noise, plantedExample, saying, secretKinds } from '../../e2e/session/planted.ts'
import { redactSession } from './redact.ts'

const redactionOf = (document, options) => redactSession(toSession(document), { home: '/export/people/ada' }, options)
const itemsOf = (...turns) => redactionOf(saying(...turns)).apply().items
const redact = (text, elsewhere = {}, options = {}) =>
  redactionOf({ ...saying(text), ...elsewhere }, options).apply().items[0].text
const [short, long] = [noise(1, 10), noise(2, 64)]
const cases = JSON.parse(readFileSync(new URL('../../e2e/fixtures/redaction-cases.json', import.meta.url), 'utf8'))

test.each(cases.hide)('%j loses each kind of value, there and elsewhere', (form) => {
  for (const secret of [
    noise(form, 20),
    '9c41e07ab35d28f6c1b7e4a09d53f82b',
    'k<7Q]x(Z?2*m)R[p>4',
    '[w*9)Tq?<B3(z>Lh',
  ]) {
    const [first, second] = itemsOf(form.replace('{secret}', secret), `It was ${secret} all along.`)
    expect(first.text).not.toContain(secret.slice(2, -2))
    expect(second.text).toBe('It was [REDACTED] all along.')
  }
})

test('plain words, routes, messages, constants, variables and file names stay', () => {
  const items = itemsOf(...cases.keep, ...cases.beside)
  expect(items.slice(0, cases.keep.length).map(({ text }) => text)).toEqual(cases.keep)
  expect(items.slice(cases.keep.length).map(({ text }) => text)).toEqual([
    "login({ password: '[REDACTED]' })",
    "const old = { token: '[REDACTED]' }",
    'failed to get token: unauthorized',
    'POSTGRES_PASSWORD: [REDACTED]',
    cases.beside[4],
  ])
})

test.each([
  ['read', { path: '.env' }, 'PORT=80\nMAILER=«swordfish»\n# a note\nHOST="«db.internal»"'],
  ['Read', { file_path: '/srv/shop/.env.production', limit: 20 }, '     1→MAILER=«swordfish»'],
  ['mcp__files__open', { uris: ['file:///run/secrets/db'] }, '«hunter22»'],
  ['view', { target: 'config/master.key' }, '«swordfish»\n'],
  ['bash', { command: 'docker exec api cat /run/secrets/db' }, '«swordfish»'],
  ['bash', { command: 'grep API_TOKEN .env | cut -d= -f2' }, '«swordfish»'],
  ['bash', { command: 'curl $URL | jq -r .access_token' }, '«swordfish»'],
  ['bash', { command: 'echo "$DEPLOY_TOKEN"' }, '«swordfish»\n'],
  ['exec', { cmd: 'gh auth token' }, `«${short}»`],
  ['read', { path: '.env.example' }, 'MAILER=console'],
  ['read', { path: 'src/auth/token.ts' }, 'limit = large'],
  ['bash', { command: 'git check-ignore .env' }, '.env'],
  ['bash', { command: 'source .env && npm run build' }, 'mode=production'],
  ['grep', { pattern: 'item.key' }, 'last = first'],
])('the result of %s %j keeps only what is no secret', (tool, input, marked) => {
  const [{ output }] = itemsOf([tool, input, marked.replace(/[«»]/g, '')])
  expect(output).toBe(marked.replace(/«[^»]*»/g, '[REDACTED]'))
})

test("an argument goes by its name or by the file that it is written to, also from the call's subject", () => {
  const [login, write] = itemsOf(
    ['login', { password: 'swordfish' }, ''],
    ['write', { path: '.env', content: 'A=tiger' }, ''],
  )
  expect([login.subject, write.input[1].value]).toEqual(['[REDACTED]', 'A=[REDACTED]'])
})

test.each([
  ['\u001b]8;;https://example.com\u001b\\docs\u001b]8;;\u0007 and \u001b[1mmore\u001b[0m', 'docs and more'],
  ['Pulling 10%\rPulling 60%\rPulling 100%\r\nDone\r\n', 'Pulling 100%\nDone\n'],
  ['one\rtwo', 'one\ntwo'],
])('%j reads as a terminal shows it', (printed, shown) => {
  expect(redact(printed)).toBe(shown)
})

test.each([
  ['/Users/grace/shop and file:///Users/grace.', '~/shop and file://~.'],
  ['--- a/export/people/ada/x /export/people/adam', '--- a~/x /export/people/adam'],
  ['C:\\Users\\Ada Lovelace\\shop "C:\\\\Users\\\\ada\\\\x"', '~\\shop "~\\\\x"'],
  ['sessions/--Users-grace-shop--/a.jsonl %2FUsers%2Fgrace%2Fx', 'sessions/-~-shop--/a.jsonl ~%2Fx'],
  ['/home/deploy/.ssh and /home/settings/profile', '~/.ssh and /home/settings/profile'],
])('only the real home folders in %j are shortened', (text, expected) => {
  expect(redact(text, { session: { cwd: '/Users/grace/shop' } })).toBe(expected)
})

test.each([
  [
    'a key that is not shown',
    { details: { dbPassword: 'p@s5"word"x' } },
    'p@s5"word"x p%40s5%22word%22x p@s5\\"word\\"x',
  ],
  [
    'a command line',
    { line: `TOKEN=${short}&&make`, argv: ['login', '--password', 'sw0rdfish'] },
    `${short} sw0rdfish`,
  ],
  ['a number', { password: 47114711471 }, '47114711471'],
  [
    'a pair of name and value',
    { env: [{ name: 'API_TOKEN', value: short }], h: [['Cookie', `a=${long}`]] },
    `${short} ${long}`,
  ],
  ['a tag', { Tags: [{ Key: 'DbPassword', Value: 'sw0rdfish' }] }, 'sw0rdfish'],
  ['an object under a name', { password: { value: 'sw0rdfish' }, cookies: { sid: long } }, `sw0rdfish ${long}`],
  ['a list of words', { argv: ['mysql', '-psw0rdfish'], env: [['API_TOKEN', 'hunter22']] }, 'sw0rdfish hunter22'],
  ['a login', { auth: { user: 'ada', pass: 'sw0rdfish' } }, 'sw0rdfish'],
  ['a URL', { url: 'mysql://a:p%40ssw0rd@db' }, 'p@ssw0rd'],
  ['a Basic header', { authorization: `Basic ${btoa('ada:sw0rdfish')}` }, 'sw0rdfish'],
  ['coloured output', { output: `\u001b[1;31mTOKEN\u001b[0m=${short}` }, short],
])('a secret found in %s is removed where it stands bare', (_, elsewhere, text) => {
  expect(redact(text, elsewhere)).toMatch(/^(\[REDACTED\] ?)+$/)
})

test('texts given by the user go in any letter case, also where they overlap a secret', () => {
  expect(redact(`ACME (a.b) axb TOKEN=${short}-x y`, {}, { redact: ['acme', '(a.b)', 'x y'] })).toBe(
    '[REDACTED] [REDACTED] axb TOKEN=[REDACTED]',
  )
})

test('a text to keep saves only a secret that lies wholly inside it', () => {
  const keep = [`A_TOKEN=${short}`, long.slice(0, 20)]
  expect(redact(`A_TOKEN=${short} B_TOKEN=${long}`, {}, { keep })).toBe(`A_TOKEN=${short} B_TOKEN=[REDACTED]`)
})

test('only what was removed from the Session is a finding, and what looks random is listed as left', () => {
  const hidden = { lineageGroupKey: '6f1c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e-segment-0', password: noise(3, 12) }
  const redaction = redactionOf({ ...saying(`TOKEN=${short}`, `${short}, ${long}`), hidden })
  redaction.apply()
  expect(redaction.findings).toMatchObject([
    { kind: 'TOKEN', itemId: '0-0', count: 2, finding: { isRemoved: true, masked: '•••• (10)' } },
    { kind: 'random-looking', itemId: '0-1', finding: { isRemoved: false } },
  ])
})

test('any kind of secret goes from among any other words, and from where it is glued to them', () => {
  const kinds = Object.entries(secretKinds).flatMap(([name, make]) => (name === 'home' ? [] : make))
  fc.assert(
    fc.property(fc.constantFrom(...kinds), fc.nat(), fc.string(), fc.string(), (make, seed, before, after) => {
      const { secret, text } = make(seed)
      expect(redact(`${before} ${text} ${after}${secret}${before}`)).not.toContain(secret)
    }),
    { numRuns: 500 },
  )
})

test('each kind of secret goes from each place of an export', () => {
  for (let seed = 0; seed < Object.keys(secretKinds).length; seed++) {
    const { document, secrets } = plantedExample(seed)
    const shown = JSON.stringify(redactionOf(document, { includeSystemPrompts: true }).apply())
    expect(secrets.filter((secret) => shown.includes(secret))).toEqual([])
  }
})

test('a secret is found however deep it is nested', () => {
  const details = JSON.parse(`${'['.repeat(100_000)}"TOKEN=${short}"${']'.repeat(100_000)}`)
  expect(redact(short, { details })).toBe('[REDACTED]')
})
