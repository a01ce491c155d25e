import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { basename, dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { preparePackage } from '../../exporters/packages/prepare.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { numbered, startWorld, writePackage } from './given.ts'

const world = await startWorld()
const machine = (env) => createLaptop({ DATABASE_URL: world.databaseUrl, ...env })
const plain = { 'exporter.ts': "export const deliver = async (): Promise<object> => ({ outcome: 'accepted' })" }
const field = { key: 'token', label: 'Token', secret: true }

test.each([
  [{ contract: '1' }, 'contract in package.json must be the number 1'],
  [{ id: ' ' }, 'id in package.json must not be blank'],
  [{ id: undefined }, 'id in package.json is missing'],
  [{ entry: '/exporter.ts' }, 'must be a relative path'],
  [{ entry: 'other.ts' }, 'does not exist'],
  [{ entry: 'extensions' }, 'is not a regular file'],
  [{ entry: 'extensions/both.ts' }, 'is also a Pi extension'],
  [{ credentials: [field, field] }, 'must not have a key twice'],
  [{ credentials: [{ ...field, key: '1st' }] }, 'credentials.0.key'],
  [{ credentials: [{ ...field, label: 'x'.repeat(65) }] }, 'at most 64 characters'],
  [{ credentials: [{ ...field, secret: undefined }] }, 'credentials.0.secret in package.json is missing'],
  [{ credentials: [...'abcdefghi'].map((key) => ({ ...field, key })) }, 'at most 8 items'],
])('a declaration with %j is refused by its rule', async (declaration, rule) => {
  const folder = writePackage({ id: 'bad', ...declaration }, { ...plain, 'extensions/both.ts': '' })
  await expect(preparePackage(folder)).rejects.toThrow(rule)
})

test('a package without the declaration, or whose entry Pi also loads, is refused', async () => {
  await expect(preparePackage(writePackage({}, plain, { wld: undefined }))).rejects.toThrow('wld.metricsExporter')
  const both = writePackage({ id: 'both' }, plain, { pi: { extensions: ['./exporter.ts'] } })
  await expect(preparePackage(both)).rejects.toThrow('Pi extension')
})

test('a package can take no file from outside along, by link or by import', async () => {
  const outside = join(tempFolder(), 'private.json')
  writeFileSync(outside, '{}')
  const linked = writePackage({ id: 'linked', entry: 'link.ts' }, {})
  symlinkSync(outside, join(linked, 'link.ts'))
  await expect(preparePackage(linked)).rejects.toThrow('is outside the package')
  const source = `export { default } from '../${basename(dirname(outside))}/private.json'`
  await expect(preparePackage(writePackage({ id: 'x' }, { 'exporter.ts': source }))).rejects.toThrow('outside it')
})

test('a package as Bun runs it works from its own copy: TypeScript, bare paths, CommonJS, a data file, a BOM', async () => {
  const folder = writePackage(
    { id: 'bun', entry: 'src/exporter.ts' },
    {
      'src/exporter.ts': `import { readFileSync } from 'node:fs'
        import joined from 'joiner'
        import { Outcome } from './outcomes'
        const word = readFileSync(new URL('../word.txt', import.meta.url), 'utf8')
        export async function deliver() { return { outcome: Outcome.Accepted, code: joined(word, 'file') } }`,
      'src/outcomes.ts': "export enum Outcome { Accepted = 'accepted' }",
      'node_modules/joiner/index.js': "module.exports = (a, b) => require('util').format('%s_%s', a, b)",
      'word.txt': 'own',
    },
  )
  writeFileSync(join(folder, 'package.json'), `\uFEFF${readFileSync(join(folder, 'package.json'))}\r\n`)
  await world.install(folder)
  writeFileSync(join(folder, 'word.txt'), 'edited')
  const { run, status } = await world.destination('bun', [await world.project(numbered(1))])
  await run()
  expect((await status()).latest).toMatchObject([{ state: 'accepted', code: 'own_file' }])
})

test('nothing is approved without a yes, and the question tells of the network', async () => {
  const { run, json } = machine()
  const folder = writePackage({ id: 'asked' }, plain)
  const ids = async () => (await json('exporters', 'list')).map(({ id }) => id)
  expect(await run('exporters', 'install', folder)).toMatchObject({ code: 1, stderr: expect.stringMatching(/network/) })
  expect(await ids()).not.toContain('asked')
  expect(await json('exporters', 'install', folder, '--yes')).toMatchObject({ id: 'asked', version: '1.0.0' })
  await json('exporters', 'remove', 'asked')
  expect(await ids()).toEqual(expect.arrayContaining(['langfuse']))
  expect(await ids()).not.toContain('asked')
})

/** A package whose code and every script would leave the marker. */
function noisyPackage(id, manifest, files) {
  const marker = join(tempFolder(), 'ran')
  const names = ['preinstall', 'install', 'postinstall', 'prepare', 'prepack']
  const scripts = Object.fromEntries(names.map((name) => [name, `touch ${marker}`]))
  const source = `import { writeFileSync } from 'node:fs'; writeFileSync('${marker}', '');${plain['exporter.ts']}`
  const all = { 'exporter.ts': source, ...files?.(scripts) }
  return { marker, folder: writePackage({ id }, all, { name: id, scripts, ...manifest }) }
}

/** The settings that make npm ask only this registry, which has one package at most. */
async function startRegistry(name, tarball) {
  const server = createServer((request, response) => {
    const version = { name, version: '1.0.0', dist: { tarball: `${url}/package.tgz` } }
    const listing = JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } })
    response.end(request.url.endsWith('.tgz') ? tarball : listing)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const url = `http://127.0.0.1:${server.address().port}`
  return { npm_config_registry: url, npm_config_update_notifier: 'false' }
}

test('an npm package is installed without running any of it', async () => {
  const { folder, marker } = noisyPackage('from-npm')
  const tarball = execFileSync('tar', ['czf', '-', '-C', dirname(folder), basename(folder)])
  const { json } = machine(await startRegistry('from-npm', tarball))
  const source = 'npm:from-npm@1.0.0'
  expect(await json('exporters', 'install', source, '--yes')).toMatchObject({ id: 'from-npm', source })
  expect(existsSync(marker)).toBe(false)
})

/** Makes the folder a repository, and then runs further git commands in it. */
function commit(folder, ...more) {
  for (const args of ['init -q', 'add -f .', 'commit -qm one', ...more]) {
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args.split(' ')], { cwd: folder })
  }
  return `git+file://${folder}`
}

test('a git package is installed at its ref, without running a script of its own or of a dependency', async () => {
  const { folder, marker } = noisyPackage('from-git', { dependencies: { local: 'file:./local' } }, (scripts) => ({
    'local/package.json': JSON.stringify({ name: 'local', version: '1.0.0', scripts }),
  }))
  commit(folder, 'tag v1', 'rm -q exporter.ts', 'commit -qm two')
  const { json } = machine(await startRegistry())
  expect(await json('exporters', 'install', `git:file://${folder}@v1`, '--yes')).toMatchObject({ id: 'from-git' })
  expect(existsSync(marker)).toBe(false)
})

test("no .npmrc of a git package or of its git dependency has npm run the package's program", async () => {
  const program = join(tempFolder(), 'program')
  writeFileSync(program, `#!/bin/sh\ntouch ${program}.ran`, { mode: 0o755 })
  const needing = (id, dependencies) =>
    noisyPackage(id, { dependencies }, () => ({ '.npmrc': `git=${program}\nscript-shell=${program}` })).folder
  const inner = commit(writePackage({}, {}, { name: 'inner' }))
  const folder = needing('with-npmrc', { outer: commit(needing('outer', { inner })) })
  commit(folder)
  const { json } = machine(await startRegistry())
  expect(await json('exporters', 'install', `git:file://${folder}`, '--yes')).toMatchObject({ id: 'with-npmrc' })
  expect(existsSync(`${program}.ran`)).toBe(false)
}, 60_000)
