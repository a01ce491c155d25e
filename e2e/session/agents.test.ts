import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { author } from '../cli/people.ts'
import { samples, writeIn } from '../collector/transcripts.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { tempFolder } from '../support/cleanup.ts'
import { serve } from '../support/processes.ts'

const secret = 'q7Lw2Xv9Rk4Tz8Mb3Nc6Hd5F'
const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})

/** A laptop with the sample transcripts, whose working folder is the checkout of shopfront. */
function developer(env = {}) {
  const home = tempFolder()
  const laptop = author(undefined, { HOME: home, ...env })
  mkdirSync(join(laptop.cwd, '.git'))
  const moved = (bytes) => String(bytes).replace(/\/home\/dev\/shopfront(?!-)/g, laptop.cwd)
  const paths = samples.map(({ path, bytes }) => writeIn(home, path, path.endsWith('.zst') ? bytes : moved(bytes)))
  return { ...laptop, pathOf: (id) => paths.find((path) => path.includes(id) && !path.includes('subagents')) }
}

test.each([
  ['Claude Code', 'e4126ef8'],
  ['Codex', '9404'],
  ['Pi', '7758'],
])('a Session of %s reads in the viewer, without its secret', async (title, id) => {
  const ada = developer()
  const { url } = await ada.json('session', 'share', ada.pathOf(id), '--server', shared.server.url, '--yes')
  const page = await newPage()
  await page.goto(url)
  await page.getByRole('heading', { name: title, exact: true }).waitFor()
  const fold = title === 'Pi' ? page.locator('.abandoned') : page.locator('.subagent')
  expect(await fold.textContent()).toMatch(/^(Abandoned branch|Subagent · [\w ]+) · \d steps/)

  const closed = page.locator('article details:not([open]) > summary')
  await expect
    .poll(async () => {
      await closed.evaluateAll((all) => all.map((summary) => summary.click()))
      return (await page.locator('.tool-part ins').count()) > 0 && (await closed.count()) === 0
    })
    .toBe(true)
  await fold.getByText(title === 'Pi' ? 'Yes, for whole cents.' : 'Nothing calls it.').waitFor()
  expect(await page.locator('.tool-part ins').textContent()).toContain('Math.round')
  expect(await page.content()).toContain('PAYMENT_TOKEN=[REDACTED]')
  expect(await page.content()).not.toContain(secret)
  await expectAccessible(page)
  expect(page.problems).toEqual([])
})

test('the list and --last keep to this checkout, with its subfolders', async () => {
  const ada = developer()
  const sessions = await ada.json('session', 'list')
  expect(
    sessions
      .map(({ source }) => source)
      .sort()
      .join(),
  ).toBe('claude,claude,claude,codex,codex,codex,pi,pi')
  expect(sessions[0].path).toBe(ada.pathOf('ac59'))
  await ada.json('session', 'export', '--last', 'last.md')
  expect(ada.read('last.md')).toContain('# Ask a subagent who calls it.')
  expect(await ada.refusal('session', 'share', '--yes')).toMatch(/Name a transcript, or add --last/)
  expect(await ada.refusal('session', 'export', ada.pathOf('7758'), 'a.md', '--last')).toMatch(/not both/)
})

test('an agent that runs the command gets its own Session, and never another', async () => {
  const ada = developer({ CLAUDE_CODE_SESSION_ID: 'f019f2b6-4ec2-4b06-a93a-1b53171436ea' })
  const before = readFileSync(ada.pathOf('f019f2b6'))
  await ada.json('session', 'export', '--last', 'own.json')
  expect(JSON.parse(ada.read('own.json')).header.name).toBe('Check the totals.')
  expect(readFileSync(ada.pathOf('f019f2b6'))).toEqual(before)
  const unsaved = developer({ CODEX_THREAD_ID: 'ephemeral' })
  expect(await unsaved.refusal('session', 'export', '--last', 'own.json')).toMatch(/saved no transcript/)
})
