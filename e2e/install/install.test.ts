import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'vitest'
import { version } from '../../package.json'
import { oldDatabase } from '../import/given.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { newPage } from '../support/browser.ts'
import { fixture } from '../usage/fixtures.ts'
import { installFromGit, installGlobally, packCheckout, serveWith, shellWith } from './installed.ts'

// npm may have to download every package, and from git it also builds.
const timeout = 600_000
// The other install may be taking both cores.
const patiently = { timeout: 60_000, interval: 250 }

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
    ...['destinations', 'add', 'team', '--exporter', 'langfuse', '--external-project', langfuse.project.id],
    ...['--endpoint', langfuse.url, '--local-endpoint', '--all-projects', '--include-history'],
    ...['--credential', 'publicKey=publicKey', '--credential', 'secretKey=secretKey'],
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
  await expectToWork(await installFromGit(), expect)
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
