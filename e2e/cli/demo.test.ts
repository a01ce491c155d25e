import { existsSync, readdirSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { newPage } from '../support/browser.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createLaptop, serve, startCommand } from '../support/processes.ts'

async function startDemo(env = {}) {
  const demo = startCommand(['demo', '--json'], { env })
  await expect.poll(() => demo.output.stdout || demo.child.exitCode, { timeout: 180_000 }).toMatch(/}\n$/)
  return { ...demo, links: JSON.parse(demo.output.stdout) }
}

test('the demo shows a review, a Session, usage and an export, touches no real data, and leaves nothing', async () => {
  const real = await serve()
  const { links, stop } = await startDemo(real.env)
  const page = await newPage()

  await page.goto(links.reviewerUrl)
  await page.getByRole('article').getByText('Made-up Plan').waitFor()
  await expect.poll(() => page.locator('[data-thread]').count()).toBe(5)
  await page.locator('[data-thread]').getByText('Agent', { exact: true }).waitFor()

  // Threads of revision 1 are open, but this Plan is not one that wld sent.
  expect(await page.getByRole('button', { name: 'to wld' }).count()).toBe(0)
  await page.getByRole('list', { name: 'Verdicts' }).getByText('Made-up team lead verified approved').waitFor()
  const checked = await createLaptop().json(
    'check',
    `${links.home}/laptops/author/plan.md`,
    '--link',
    links.reviewerUrl,
  )
  expect(checked).toMatchObject({ passed: true })

  await page.goto(links.folderUrl)
  await page.locator('article img').waitFor()

  await page.goto(links.sessionUrl)
  await page.getByText('We lose webhooks').first().waitFor()
  expect((await createLaptop().run('pull', links.sessionUrl)).stdout).not.toContain('k7Qz2mVx9Lp4Rt8Wn3Bd')

  await page.goto(links.claudeSessionUrl)
  await page.locator('.subagent').getByText('Trace the setting').waitFor()

  await page.goto(links.consoleUrl)
  await page.getByRole('button', { name: 'Sign in' }).click()
  await page.getByRole('row', { name: 'made-up-shop' }).first().waitFor()
  await page
    .getByRole('region', { name: 'Totals' })
    .getByText(/(% more than|% less than|The same as) in .*: \$/)
    .waitFor()
  await page.getByRole('link', { name: 'Destinations' }).click()
  await page.getByRole('row', { name: /^Made-up receiver.*Delivering/ }).waitFor()
  expect(page.problems).toEqual([])

  const report = (env) => createLaptop(env).json('report')
  expect(Object.keys((await report({ PLANHOUSE_HOME: links.home })).projects)).toHaveLength(11)
  const projects = await createLaptop({ PLANHOUSE_HOME: links.home }).json('projects', 'list')
  expect(new Set(projects.map(({ source }) => source))).toEqual(new Set(['wld', 'claude', 'codex', 'pi']))
  expect((await report(real.env)).projects).toEqual({})

  expect((await stop('SIGINT')).code).toBe(0)
  expect(existsSync(links.home)).toBe(false)
})

test('the server of the demo ends when the demo is killed', async () => {
  const { links, child } = await startDemo()
  atEnd(() => rmSync(links.home, { recursive: true, force: true }))
  const pidFile = `${links.home}/postgres/data/postmaster.pid`
  expect(existsSync(pidFile)).toBe(true)
  child.kill('SIGKILL')
  await expect.poll(() => existsSync(pidFile), { timeout: 30_000 }).toBe(false)
  await expect(fetch(links.reviewerUrl)).rejects.toThrow()
})

test('a demo that cannot start says why, and leaves nothing', async () => {
  const { env } = await serve()
  const folder = tempFolder()
  const { code, stderr } = await startCommand(['demo', '--port', env.PLANHOUSE_PORT], { env: { TMPDIR: folder } }).done
  expect([code, readdirSync(folder)]).toEqual([1, []])
  expect(stderr).toContain(`:${env.PLANHOUSE_PORT}`)
})
