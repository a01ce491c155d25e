import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'vitest'
import { version } from '../../package.json'
import { installLine } from '../../protocol/team/install.ts'
import { oldDatabase } from '../import/given.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { newPage } from '../support/browser.ts'
import { serve } from '../support/processes.ts'
import { fixture } from '../usage/fixtures.ts'
import { installFromGit, installGlobally, npmOfVersion, packCheckout, serveWith, shellWith } from './installed.ts'

// npm may have to download every package, and from git it also builds.
const timeout = 600_000
// The other install may be taking both cores.
const patiently = { timeout: 60_000, interval: 250 }

// npm 12 needs Node 22 or later.
const newerNode = process.env.TEST_SECOND_NODE

async function expectToShare(shell, url, expect) {
  const page = await newPage()
  writeFileSync(join(shell.home, 'plan.md'), '# Move the ledger\n\nOne step at a time.\n')
  await page.goto((await shell.json('share', 'plan.md', '--server', url)).reviewerUrl)
  await page.getByText('One step at a time.').waitFor()
  expect(page.problems).toEqual([])
}

/** Returns its server, which still runs. */
async function expectToWork(installed, expect) {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const { url, owner } = await serveWith(installed, langfuse.project.credentials)
  await expectToShare(owner, url, expect)

  await owner.json('collect', '--once', '--all', '--from', fixture('journal').path)
  await owner.json(
    'destinations',
    'add',
    'team',
    '--exporter',
    'langfuse',
    '--external-project',
    langfuse.project.id,
    '--endpoint',
    langfuse.url,
    '--local-endpoint',
    '--all-projects',
    '--include-history',
    '--credential',
    'publicKey=publicKey',
    '--credential',
    'secretKey=secretKey',
  )
  // Waiting here starts no processes, as asking for the status does.
  await expect.poll(() => langfuse.requests.map(({ kind }) => kind), patiently).toContain('send')
  await expect.poll(() => owner.json('destinations', 'status'), patiently).toMatchObject([{ pending: 0, rejected: 0 }])

  const old = oldDatabase()
  old.share()
  expect(await owner.json('import', old.close())).toMatchObject({ spaces: { added: 1 } })
  return { url, owner }
}

test.concurrent("as a project's dependency from git, it serves, shares, collects and exports", { timeout }, async ({
  expect,
}) => {
  const npm = newerNode && (await npmOfVersion(12, newerNode))
  await expectToWork(await installFromGit(npm), expect)
})

test.concurrent("from npm pack's tarball it does too, and an invite's two lines set up a laptop", { timeout }, async ({
  expect,
}) => {
  const installed = await installGlobally(`npm install --global '${await packCheckout()}'`)
  const { url, owner } = await expectToWork(installed, expect)

  const page = await newPage()
  await page.goto((await owner.json('invite', 'Ada')).url)
  const lineFor = (label) => page.getByRole('textbox', { name: label }).inputValue()
  const fromServer = await installGlobally(await lineFor('Install Planhouse'))
  // A laptop needs no PostgreSQL, and so not its driver either.
  rmSync(join(fromServer.folder, 'node_modules/postgres'), { recursive: true })
  const laptop = shellWith(fromServer)
  await laptop.json('connect', (await lineFor('Connect this laptop')).split("'")[1])
  await laptop.json('collect', '--once', '--all', '--from', fixture('journal').path)
  expect(await owner.json('devices', 'list')).toMatchObject([
    { collectorVersion: version },
    { collectorVersion: version },
  ])
  await expectToShare(laptop, url, expect)
  expect(page.problems).toEqual([])
})

test.for([10, 11, 12])("an invite's install line works on npm %i", { timeout }, async (major, { expect, skip }) => {
  skip(major === 12 && !newerNode, 'TEST_SECOND_NODE names no Node for it')
  const [{ url }, npm] = await Promise.all([serve(), npmOfVersion(major, major === 12 ? newerNode : undefined)])
  const installed = await installGlobally(installLine(url), npm)
  expect(JSON.parse(readFileSync(join(installed.folder, 'package.json'), 'utf8')).version).toBe(version)
})
