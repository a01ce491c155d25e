import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { noise } from '../../e2e/session/planted.ts'
import { knownSecrets } from './known.ts'
import { likelySecrets } from './plan.ts'

const [a, b, c] = [1, 2, 3].map((seed) => noise(seed, 20))

function project(files) {
  const root = mkdtempSync(join(tmpdir(), 'known-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  for (const [path, content] of Object.entries({ '.git/HEAD': '', ...files })) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  return root
}
const valuesOf = async (env, ...folders) => [...(await knownSecrets(env, folders)).keys()]

test('of the environment, only secret values count', async () => {
  const settings = {
    PWD: '/srv/shop1',
    LANG: 'en_US.UTF-8',
    SSH_AUTH_SOCK: '/tmp/ssh-x9Kq2LpZ/agent.1',
    CI_SHA: '3f2a9c1d'.repeat(5),
  }
  const secrets = { API_TOKEN: a, DATABASE_URL: `postgres://app:${b}@db/shop`, PGPASSWORD: 'shop' }
  expect(await valuesOf({ ...settings, ...secrets })).toEqual([a, b])
})

test('the .env files of the whole repository count, and examples and packages do not', async () => {
  const root = project({
    '.env': `NODE_ENV=production\nREGION=us-east-1\nexport MAILER="${a}" # mail`,
    'apps/api/.env.local': `DB_PASSWORD=${b}`,
    '.env.example': `TOKEN=${c}`,
    'node_modules/x/.env': `TOKEN=${c}`,
    'docs/plan.md': '',
  })
  expect(await valuesOf({}, join(root, 'docs'))).toEqual([a, b])
})

test.each([
  ['a BOM and CRLF', `\ufeffTOKEN=${a}\r\n\r\nPORT=1\r\n`],
  ['UTF-16', Buffer.from(`\ufeffTOKEN=${a}\r\n`, 'utf16le')],
  ['spaces and lower case', `\n\ntoken = '${a}'\n`],
])('a .env with %s reads the same', async (_, content) => {
  expect(await valuesOf({}, project({ '.env': content }))).toEqual([a])
})

test("a Plan's likely secrets are named once each, by line, without their values", async () => {
  const text = `# Deploy\r\n\r\nUse ${a}.\r\n\r\nAPI_TOKEN=${b}\r\nAgain ${b}, with password: $DB_PASSWORD`
  expect(await likelySecrets([{ path: '', text }], project({ '.env': `MAILER=${a}` }), {})).toEqual([
    { kind: 'MAILER in .env', path: '', line: 3, masked: '••••' },
    { kind: 'API_TOKEN', path: '', line: 5, masked: 'q7•••• (20)' },
  ])
})
