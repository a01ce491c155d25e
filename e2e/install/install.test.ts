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

test.concurrent.for([
  ["globally from npm pack's tarball", async () => installGlobally(`npm install --global '${await packCheckout()}'`)],
  ["as a project's dependency from git", installFromGit],
])(
  'installed %s, it serves, shares, collects, exports and installs a laptop',
  { timeout },
  async ([, install], { expect }) => {
    const [installed, langfuse] = [await install(), await givenLangfuse({ lagMs: 0 })]
    const { url, owner } = await serveWith(installed, langfuse.project.credentials)

    const page = await newPage()
    await page.goto((await owner.json('invite', 'Ada')).url)
    const lineFor = (label) => page.getByRole('textbox', { name: label }).inputValue()
    const fromServer = await installGlobally(await lineFor('Install Planhouse'))
    // A laptop needs no PostgreSQL, and so not its driver either.
    rmSync(join(fromServer.folder, 'node_modules/postgres'), { recursive: true })
    const laptop = shellWith(fromServer)
    await laptop.json('connect', (await lineFor('Connect this laptop')).split("'")[1])
    await laptop.json('collect', '--once', '--all', '--from', fixture('journal').path)
    expect(await owner.json('devices', 'list')).toMatchObject([{ collectorVersion: version }])

    for (const sharer of [owner, laptop]) {
      writeFileSync(join(sharer.home, 'plan.md'), '# Move the ledger\n\nOne step at a time.\n')
      await page.goto((await sharer.json('share', 'plan.md', '--server', url)).reviewerUrl)
      await page.getByText('One step at a time.').waitFor()
    }
    expect(page.problems).toEqual([])

    await owner.json('collect', '--once', '--all', '--from', fixture('journal').path)
    await owner.json(
      ...['destinations', 'add', 'team', '--exporter', 'langfuse', '--external-project', langfuse.project.id],
      ...['--endpoint', langfuse.url, '--local-endpoint', '--all-projects', '--include-history'],
      ...['--credential', 'publicKey=publicKey', '--credential', 'secretKey=secretKey'],
    )
    await expect.poll(() => owner.json('destinations', 'status')).toMatchObject([{ pending: 0, rejected: 0 }])
    expect(langfuse.requests.map(({ kind }) => kind)).toContain('send')

    const old = oldDatabase()
    old.share()
    expect(await owner.json('import', old.close())).toMatchObject({ spaces: { added: 1 } })
  },
)
