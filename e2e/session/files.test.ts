import { readdirSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'
import { exampleText, noise, saying } from './planted.ts'
import { sharer } from './support.ts'

const hostile =
  '</script><script>alert(1)</script> <!-- $& ![x](https://example.com/x.png) [y](javascript:z)\n```\n# Ours'

function hostileExample() {
  const document = JSON.parse(exampleText)
  document.session.name = hostile
  const texts = [hostile, '```\nnever closed', '![x](https://example.com/x.png)', 'A **bold** `<b>`']
  const content = [
    ...texts.map((text) => ({ type: 'text', text })),
    { type: 'toolCall', name: hostile, arguments: { hostile } },
  ]
  const messages = [
    { role: 'user', content: hostile },
    { role: 'assistant', content, errorMessage: hostile },
  ]
  document.segments.at(-1).entries.push(...messages.map((message) => ({ type: 'message', message })))
  return document
}

test('the HTML export carries the same view as the JSON one, whatever its text', async () => {
  const ada = sharer(hostileExample())
  for (const name of ['view.HTML', 'view.json']) await ada.json('session', 'export', 'out.json', name)
  const [, data] = /<script type="application\/json" id="session">(\{"header[^<]*)<\/script>/.exec(
    ada.read('view.HTML'),
  )
  expect(JSON.parse(data)).toEqual(JSON.parse(ada.read('view.json')))
})

test('in the Markdown export no text becomes HTML, an image or a heading of ours', async () => {
  const ada = sharer(hostileExample())
  await ada.json('session', 'export', 'out.json', 'view.md')
  const html = new MarkdownIt({ html: true }).render(ada.read('view.md'))
  expect(html).not.toMatch(/<script|<img|<!--|<h1>Ours/)
  expect(html).toContain('<strong>bold</strong>')
})

test('export never writes over its source, and names the formats that it has', async () => {
  const ada = sharer()
  expect(await ada.refusal('session', 'export', 'out.json', './out.json')).toContain('another name')
  expect(await ada.refusal('session', 'export', 'out.json', 'view.pdf')).toContain('.html, .md or .json')
  expect(await ada.refusal('session', 'export', 'out.json', 'nowhere/view.md')).toContain('folder does not exist')
  expect(ada.read('out.json')).toBe(exampleText)
  expect(readdirSync(ada.cwd).sort()).toEqual(['out.json', 'plan.md'])
})

test.each(['view.html', 'view.md', 'view.json'])(
  '%s replaces an earlier export, and other text only with --overwrite',
  async (name) => {
    const ada = sharer()
    const args = ['session', 'export', 'out.json', name]
    writeFileSync(join(ada.cwd, name), 'My notes')
    expect(await ada.refusal(...args)).toContain('--overwrite')
    expect(ada.read(name)).toBe('My notes')
    await ada.json(...args, '--overwrite')
    expect(ada.read(name)).toContain('Go with backoff')
    await ada.json(...args, '--redact', 'Go with backoff')
    expect(ada.read(name)).not.toContain('Go with backoff')
  },
)

test('a file of the wrong kind or over the size limit is refused before a server is asked', async () => {
  const ada = sharer('<!doctype html><title>Session</title>')
  const share = () => ada.refusal('session', 'share', 'out.json', '--yes', '--server', 'not a server')
  expect(await share()).toMatch(/is HTML.*Upgrade wld/)
  truncateSync(join(ada.cwd, 'out.json'), 128 * 1024 * 1024 + 1)
  expect(await share()).toContain('A Session may have 128 MiB')
})

test('a --redact text that is nowhere is pointed out, and an empty one is refused', async () => {
  const ada = sharer()
  const args = ['session', 'export', 'out.json', 'view.md', '--redact', 'ORDER sync', '--redact']
  expect((await ada.run(...args, 'absent')).stderr).toMatch(/Not found: +the text of --redact number 2/)
  expect(ada.read('view.md')).not.toMatch(/order sync/i)
  expect(await ada.refusal(...args, '')).toContain('empty')
})

test("the secrets of the environment and the project's .env go wherever they stand, and are never printed", async () => {
  const [exported, filed, kept] = ['exported', 'filed', 'kept'].map((seed) => noise(seed, 20))
  const text = `I tried ${exported} and then ${filed} in production, and\n\nTOKEN=${kept}`
  const ada = sharer(saying(text), { DEPLOY_TOKEN: exported })
  ada.write('apps/api/.env.local', `NODE_ENV=production\nMAILER=${filed}\n`)
  const { stdout, stderr } = await ada.run('session', 'export', 'out.json', 'view.md', '--keep', kept)
  expect(ada.read('view.md')).toContain(`I tried [REDACTED] and then [REDACTED] in production, and\n\nTOKEN=${kept}`)
  expect(stderr).toMatch(/DEPLOY_TOKEN in the environment +•+ +0-0.*MAILER in \.env/s)
  for (const secret of [exported, filed]) expect(stdout + stderr).not.toContain(secret.slice(0, 4))
})

test('in the Markdown export the mark stays a mark', async () => {
  const ada = sharer(saying({ role: 'assistant', content: `ghp_${noise(1, 36)}: revoked` }))
  await ada.json('session', 'export', 'out.json', 'view.md')
  expect(new MarkdownIt().render(ada.read('view.md'))).toContain('<p>[REDACTED]: revoked</p>')
})
