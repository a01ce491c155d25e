import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { author } from '../cli/people.ts'
import { newPage } from '../support/browser.ts'

// All of this is model-composed, and none of the secrets is real.
const secrets = ['vN4!kq8#Tz2$wLp9', 'Xk29fLq7Rb4Tn8Vw3Hs6Jd', 'p7Gd2Kx9Qm4Zr8Ty', 'Lq8Wn3Bd7Kz2Mv9Xp4Rt6Yc']
const prose = [
  'Login says the session has expired. Find what is wrong, then deploy.',
  'The token had expired because the clock was wrong. The password check in POST /api/login is fine.',
]
const code = "const password = req.body.password\nif (!token) throw new Error('Invalid token')"
const steps = [
  ['read', { path: 'src/login.ts' }, code],
  ['read', { path: 'src/login.test.ts' }, "login({ password: 'wrong', token: 'expired' })"],
  ['read', { path: '.env.production' }, `DB_PASSWORD=${secrets[0]}`],
  ['bash', { command: 'git diff deploy.yaml' }, `+  - name: SESSION_SECRET\n+    value: ${secrets[1]}`],
  ['bash', { command: 'cat users.csv' }, `user,password\nadmin,${secrets[2]}`],
  ['bash', { command: `./deploy.sh ${secrets[3]}` }, `Connected with ${secrets[0]}. Deployed.`],
]

test('a Session of login and deployment work reads naturally, with none of its secrets', async () => {
  const messages = [
    { role: 'user', content: prose[0] },
    ...steps.flatMap(([name, input, content]) => [
      { role: 'assistant', content: [{ type: 'toolCall', id: 'call', name, arguments: input }] },
      { role: 'toolResult', toolCallId: 'call', content },
    ]),
    { role: 'assistant', content: prose[1] },
  ]
  const lines = [{ type: 'session', id: 'run' }, ...messages.map((message) => ({ type: 'message', message }))]
  const ada = author(undefined, { DEPLOY_TOKEN: secrets[3] })
  ada.write('work.jsonl', lines.map((line) => JSON.stringify(line)).join('\n'))
  await ada.json('session', 'export', 'work.jsonl', 'work.html')

  const page = await newPage()
  await page.goto(pathToFileURL(join(ada.cwd, 'work.html')).href)
  await page.locator('.item').first().waitFor()
  await page.locator('article summary').evaluateAll((all) => all.map((summary) => summary.click()))
  await page.getByText('Connected with [REDACTED]. Deployed.').waitFor()
  const shown = await page.locator('article').textContent()
  for (const text of [...prose, code, 'name: SESSION_SECRET', 'user,password\nadmin,[REDACTED]'])
    expect(shown).toContain(text)
  for (const secret of secrets) expect(ada.read('work.html')).not.toContain(secret.slice(-8))
})
