import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { madeUpPicture } from '../../bench/support/picture.ts'
import { differencesFrom } from '../../client/plans/differences.ts'
import { readLocalPlan } from '../../client/plans/local-plan.ts'
import { holder } from '../api/support/requests.ts'
import { tempFolder } from '../support/cleanup.ts'
import { bin, serve } from '../support/processes.ts'
import { pullAsWld, readLink, seal, unseal } from '../support/wld-rules.ts'
import { author, relay, reviewer, standIn } from './people.ts'

const server = await serve()
const [chart, logo] = [madeUpPicture(40, 30), madeUpPicture(8, 8)]

/** A repository with a folder of documents in it. */
function givenFolder(files = {}) {
  const ada = author()
  mkdirSync(join(ada.cwd, '.git'))
  const all = {
    'spec/README.md': '# Queue design\n\n![Chart](img/chart.png) <img src="../logo.png">\n',
    'spec/api/calls.md': '---\nowner: ada\n---\n\n# Calls\n\nRetry five times.\n',
    'spec/img/chart.png': chart,
    'logo.png': logo,
    ...files,
  }
  for (const [path, content] of Object.entries(all)) ada.write(path, content)
  return ada
}

async function latestOf(url) {
  const { spaceId, key, cap } = readLink(url)
  const link = holder(server, spaceId, cap)
  const payload = unseal(key, (await link.get('/latest')).body.revision.payloadCiphertext)
  const push = (body) =>
    link.post('/revisions', {
      payloadCiphertext: seal(key, { ...payload, preface: undefined, metadata: { status: 'draft' }, body }),
    })
  return { ...payload, push }
}

test('only Markdown and the images that it shows go, and share names all that stays behind', async () => {
  const outside = author()
  outside.write('private.png', logo)
  const names = [
    '../logo.png',
    'gone.png',
    'linked.png',
    'key.png',
    '.shots/a.png',
    'built/a.png',
    '../.env',
    '/logo.png',
  ]
  const ada = givenFolder({
    'spec/README.md': names.map((name) => `![](${name})`).join(' '),
    '.gitignore': 'built/\n*.local.md\n',
    '.git/info/exclude': 'mine.md\n',
    '.env': 'SECRET',
    'spec/api/.gitignore': '!kept.local.md\n',
    'spec/key.png': 'SECRET',
    'spec/.shots/a.png': logo,
    'spec/built/a.png': logo,
    'spec/api/kept.local.md': '',
    ...Object.fromEntries(['.draft.md', 'a.local.md', 'mine.md', 'built/b.md'].map((it) => [`spec/${it}`, 'SECRET'])),
  })
  symlinkSync(join(outside.cwd, 'private.png'), join(ada.cwd, 'spec/linked.png'))
  symlinkSync(join(outside.cwd, 'plan.md'), join(ada.cwd, 'spec/linked.md'))
  symlinkSync('../.env', join(ada.cwd, 'spec/env.md'))
  symlinkSync(outside.cwd, join(ada.cwd, 'spec/elsewhere'))

  const { files, images, leftOut, reviewerUrl } = await ada.json('share', 'spec', '--server', server.url)
  expect(files).toEqual(['README.md', 'api/calls.md', 'api/kept.local.md'])
  expect(images.toSorted()).toEqual(['../logo.png', '/logo.png'])
  expect(Object.fromEntries(leftOut.map(Object.values))).toEqual({
    'gone.png': 'missing',
    'linked.png': 'outside',
    'linked.md': 'outside',
    'key.png': 'not_an_image',
    'env.md': 'not_markdown',
    'img/chart.png': 'not_markdown',
    'elsewhere/': 'linked_folder',
    ...Object.fromEntries(
      ['.shots/', '.shots/a.png', '../.env', '.draft.md', 'api/.gitignore'].map((it) => [it, 'hidden']),
    ),
    ...Object.fromEntries(['built/', 'built/a.png', 'a.local.md', 'mine.md'].map((it) => [it, 'ignored'])),
  })
  const { title, body } = await latestOf(reviewerUrl)
  expect([title, body.includes('SECRET')]).toEqual(['spec', false])
  expect((await ada.run('share', 'spec', '--new')).stderr).toMatch(/2 images:\n.*Missing:\n {2}gone\.png/s)
})

test('a folder that is itself ignored can be named by its user, and not by an agent', async () => {
  const ada = givenFolder({ '.gitignore': 'spec/\n*.local.md\n', 'spec/api/a.local.md': '', 'notes.txt': 'x' })
  const at = (path) => [join(ada.cwd, path)]
  expect((await readLocalPlan(at('spec'))).contents.files).toEqual(['README.md', 'api/calls.md'])
  const within = [ada.cwd]
  for (const path of [at('spec'), at('spec/README.md'), at('notes.txt'), [join(author().cwd, 'plan.md')]]) {
    await expect(readLocalPlan(path, { within })).rejects.toMatchObject({ code: 'not_shareable' })
  }
  const { contents } = await readLocalPlan(at('new.md'), { within, text: '![](logo.png) ![](spec/img/chart.png)' })
  expect([contents.images, contents.leftOut]).toEqual([
    ['logo.png'],
    [{ path: 'spec/img/chart.png', reason: 'ignored' }],
  ])
})

test('outside a repository, an image beyond the folder of the Plan stays behind', async () => {
  const ada = givenFolder()
  rmSync(join(ada.cwd, '.git'), { recursive: true })
  const { contents } = await readLocalPlan([join(ada.cwd, 'spec/README.md')])
  expect([contents.images, contents.leftOut]).toEqual([['img/chart.png'], [{ path: '../logo.png', reason: 'outside' }]])
})

test('an image is uploaded once, and a verdict does not cover another in its place', async () => {
  const [ada, wire] = [givenFolder(), await relay(server)]
  const uploads = () =>
    wire.requests.filter(({ method, url }) => method === 'POST' && url.endsWith('/attachments')).length
  const { reviewerUrl } = await ada.json('share', 'spec/', '--server', wire.url)
  ada.write('spec/api/calls.md', `${ada.read('spec/api/calls.md')}\n![Again](../img/chart.png)\n`)
  expect([(await ada.json('push', 'spec')).revision, uploads()]).toEqual([2, 2])

  const ben = await reviewer(reviewerUrl.replace(wire.url, server.url), 'Ben')
  await ben.commentOn('five times', 'Too few.')
  await ben.decide('approve')
  const approved = await ada.run('pull', 'spec', '--wait')
  expect([approved.code, approved.stdout]).toEqual([0, expect.stringMatching(/api\/calls\.md.*7/)])
  expect(await ada.refusal('pull', 'spec/README.md')).toContain('Name that folder')

  ada.write('spec/img/chart.png', madeUpPicture(1500, 1500))
  expect((await ada.run('pull', 'spec', '--wait')).code).toBe(3)
  // An image of over 2 MiB has two parts.
  expect([(await ada.json('push', 'spec')).revision, uploads()]).toEqual([3, 4])
  const out = tempFolder()
  await ada.json('pull', 'spec', '--out', out)
  expect(readFileSync(join(out, 'img/chart.png')).equals(readFileSync(join(ada.cwd, 'spec/img/chart.png')))).toBe(true)
})

test('files are a revision only if each file and image is', async () => {
  const ada = givenFolder()
  const read = () => readLocalPlan([join(ada.cwd, 'spec')])
  const { file } = await read()
  ada.write('spec/README.md', `\ufeff${ada.read('spec/README.md').replaceAll('\n', '\r\n')}`)
  expect(differencesFrom(await read(), file)).toEqual([])
  ada.write('spec/new.md', '')
  ada.write('logo.png', chart)
  rmSync(join(ada.cwd, 'spec/api'), { recursive: true })
  rmSync(join(ada.cwd, 'spec/img'), { recursive: true })
  expect(differencesFrom(await read(), file).map(({ path, how }) => `${path} ${how}`)).toEqual([
    'new.md added',
    'api/calls.md missing',
    '../logo.png changed',
    'img/chart.png missing',
  ])
})

test('wld reads a folder as one text, whose markers split it again after its push', async () => {
  const [ada, ben] = [givenFolder({ 'spec/old.md': 'Old\n' }), author()]
  const { maintainerUrl } = await ada.json('share', 'spec', '--server', server.url)
  await pullAsWld(maintainerUrl)
  const { body, push } = await latestOf(maintainerUrl)
  const added = '\n<!-- planhouse:file new.md -->\nNew\n<!-- planhouse:file ../escaped.md -->\nText'
  await push(body.replace('five', 'six').replace(/<!-- planhouse:file old.md -->\nOld\n\n/, '') + added)

  ada.write('spec/api/calls.md', 'Unsaved thoughts')
  expect(await ada.refusal('pull', 'spec', '--out', 'spec')).toContain('calls.md holds text that the server does not')
  expect(existsSync(join(ada.cwd, 'spec/new.md'))).toBe(false)
  expect((await ada.json('pull', 'spec', '--out', 'spec', '--overwrite')).fileDiffers).toBe(false)
  expect(ada.read('spec/api/calls.md')).toBe('---\nowner: ada\n---\n\n# Calls\n\nRetry six times.\n')
  expect(readdirSync(join(ada.cwd, 'spec')).sort()).toEqual(['README.md', 'api', 'img', 'new.md'])

  // The logo lies outside the target. It is not written, and the Plan keeps it.
  expect((await ben.run('pull', maintainerUrl, '--out', 'copy')).stderr).toContain('../logo.png')
  expect(readdirSync(ben.cwd).sort()).toEqual(['copy', 'plan.md'])
  expect(await ben.json('push', 'copy')).toMatchObject({ revision: 2, changed: false })

  const elsewhere = tempFolder()
  mkdirSync(join(ben.cwd, 'trap'))
  symlinkSync(elsewhere, join(ben.cwd, 'trap/api'))
  expect(await ben.refusal('pull', maintainerUrl, '--out', 'trap', '--overwrite')).toContain('symlink')
  expect(readdirSync(elsewhere)).toEqual([])
})

test('several files are one Plan, which any or all of them name', async () => {
  const ada = givenFolder({ 'b.md': '# B\n', 'c.md': '# C\n' })
  const { maintainerUrl, files } = await ada.json('share', 'b.md', 'spec/README.md', '--server', server.url)
  expect(files).toEqual(['b.md', 'spec/README.md'])
  expect((await ada.json('share', 'spec/README.md', 'b.md')).maintainerUrl).toBe(maintainerUrl)
  ada.write('b.md', '# B, again\n')
  expect(await ada.json('push', 'spec/README.md')).toMatchObject({ revision: 2, files })
  expect((await ada.json('push', 'c.md', 'b.md')).files).toEqual(['b.md', 'c.md'])
  expect((await ada.json('pull', 'c.md', 'b.md')).fileDiffers).toBe(false)

  await ada.json('share', 'plan.md', '--server', server.url)
  expect(await ada.refusal('unshare', 'b.md', 'plan.md')).toContain('not shared as one Plan')
  await ada.json('unshare', 'b.md', 'c.md')
  expect(await ada.refusal('pull', 'c.md')).toContain('not shared')
})

test('standard input is shared under its --title, which later revisions keep', async () => {
  const ada = givenFolder()
  const piped = (input, ...args) =>
    JSON.parse(
      execFileSync(process.execPath, [bin, ...args, '--json'], { input, cwd: ada.cwd, env: ada.env, stdio: 'pipe' }),
    )
  const title = 'Queue it. Then retry.'
  const first = piped('# Summary\n\n![](logo.png)', 'share', '-', '--title', title, '--server', server.url)
  expect(first.images).toEqual(['logo.png'])
  expect(piped('# Another heading', 'push', '-').revision).toBe(2)
  await (await reviewer(first.reviewerUrl, 'Ben')).decide('approve')
  expect(await ada.json('pull', '-', '--wait')).toMatchObject({ outcome: 'approved', title })
  expect(piped('Other text', 'share', '-').reviewerUrl).not.toBe(first.reviewerUrl)
})

test('a share whose images did not arrive is finished by a repeat, and a server without images gets the text', async () => {
  let refusal = [503, 'unavailable']
  const front = await standIn(async ({ method, url, headers: { authorization, ...rest }, body }, response) => {
    if (refusal && url.endsWith('/attachments')) {
      const [status, error] = refusal
      return response.writeHead(status).end(JSON.stringify({ error, message: 'No.', status }))
    }
    const headers = { ...(authorization && { authorization }), 'idempotency-key': rest['idempotency-key'] ?? '' }
    const reply = await fetch(server.url + url, { method, headers, body: body || undefined })
    response.writeHead(reply.status).end(await reply.text())
  })
  const ada = givenFolder()
  expect(await ada.refusal('share', 'spec', '--server', front.url)).toContain('not all its images')
  refusal = [404, 'not_found']
  expect((await ada.json('share', 'spec')).leftOut.map(({ reason }) => reason)).toEqual(['old_server', 'old_server'])
  refusal = undefined
  const { spaceId, cap } = readLink((await ada.json('share', 'spec')).reviewerUrl)
  expect((await holder(server, spaceId, cap).get('/attachments')).body.ids).toHaveLength(2)
})
