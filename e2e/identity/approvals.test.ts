// From the provider's login to a merge, with two servers under a sub-path that require a sign-in.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { openLink } from '../../client/target.ts'
import { digest } from '../../protocol/hashes.ts'
import { createSpace } from '../../protocol/plans/client.ts'
import { formatLink, parseLink } from '../../protocol/plans/link.ts'
import { encryptComment } from '../../protocol/review/comment.ts'
import { aboutVerdict } from '../../protocol/review/compose.ts'
import { deviceHeader } from '../../protocol/team/headers.ts'
import { newSpace } from '../api/support/requests.ts'
import { backUpInProcess } from '../backup/in-process.ts'
import { button, commentOnPlan, open, send, thread } from '../review/actions.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { capture, capturedPlans } from '../support/captured-plan.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { bin, createLaptop } from '../support/processes.ts'
import { written } from '../support/reviews.ts'
import { call, startTeam } from '../usage/team.ts'
import { logInAtProvider } from './provider.ts'
import { givenTeamWithProvider, verified } from './team.ts'

const text = '# Retry webhooks\n\nBack off for a day.\n'
const tokenOf = ({ env }) => JSON.parse(readFileSync(`${env.PLANHOUSE_HOME}/connection.json`, 'utf8')).token

/** Runs `check` on a machine that has nothing but this file. */
async function check(content, link, ...flags) {
  const runner = createLaptop()
  writeFileSync(`${runner.cwd}/plan.md`, content)
  const { code, stdout, stderr } = await runner.run('check', 'plan.md', '--link', link, ...flags, '--json')
  expect(stderr).toBe('')
  const result = JSON.parse(stdout)
  expect(code).toBe(result.passed ? 0 : 2)
  return result
}

const failure = (reason) => ({ passed: false, reasons: expect.arrayContaining([expect.stringContaining(reason)]) })

async function shareFrom(laptop) {
  const file = `${laptop.cwd}/${randomUUID()}.md`
  writeFileSync(file, text)
  const links = await laptop.json('share', file)
  return { file, ...links, ciUrl: (await laptop.json('links', file, '--add', 'CI', '--read-only')).url }
}

const as = (headers, url) =>
  openLink({ send: (to, init) => fetch(to, { ...init, headers: { ...init.headers, ...headers } }) }, parseLink(url))

/** Sends what the page sends for a verdict, with these headers. */
async function giveVerdict(headers, url, decision = 'approve') {
  const { client, cipher, link } = await as(headers, url)
  const { revision, payloadCiphertext } = await client.latestRevision()
  const payload = written(aboutVerdict(decision, revision, digest(payloadCiphertext), link.spaceId), { by: 'Ben' })
  return client.addComment({ ...(await encryptComment(cipher, payload)), decision })
}

test("a new colleague goes from the provider's login to a verified approval, and after removal has nothing", async () => {
  const team = await givenTeamWithProvider({ PLANHOUSE_OIDC_DOMAINS: 'example.com', PLANHOUSE_REQUIRE_SIGN_IN: 'true' })
  const [author, laptop, page] = [createLaptop(), createLaptop(), await newPage()]
  await author.json('connect', (await team.owner.json('invite', 'Ada')).url)
  const { file, reviewerUrl, ciUrl } = await shareFrom(author)
  const bodies = []
  page.on('request', (request) => bodies.push(request.postData()))

  team.provider.accounts.ben = verified('Ben', 'ben@example.com')
  await page.goto(reviewerUrl)
  await page.getByRole('heading', { name: 'Sign in to read this Plan' }).waitFor()
  await button(page, 'Sign in').click()
  await logInAtProvider(page, 'ben')
  await page.getByRole('article').getByText('Back off for a day.').waitFor()
  expect(page.url()).toBe(reviewerUrl)
  expect([...team.requests, ...team.provider.requests, ...bodies].join()).not.toContain(parseLink(reviewerUrl).key)

  const verdicts = page.getByRole('list', { name: 'Verdicts' })
  await button(page, 'Request changes').click()
  await send(page, 'Too long.')
  await button(verdicts, 'Withdraw').waitFor()
  expect(await check(text, ciUrl)).toMatchObject(failure('Ben requested changes'))
  await expectAccessible(page)
  await button(verdicts, 'Withdraw').click()
  await verdicts.getByText('no longer stands').waitFor()
  const waiting = author.start('pull', file, '--wait', '--require', 'ben@example.com')
  await button(page, 'Approve').click()
  await send(page, '')
  await verdicts.getByText('Ben verified approved revision 1').waitFor()
  expect(await waiting.done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^✓ verified: \*\*Ben.* approved/m),
  })
  const rule = ['--server', team.url, '--require', 'ben@example.com', '--resolved']
  expect(await check(text.replaceAll('\n', '\r\n'), ciUrl, ...rule)).toEqual({
    passed: true,
    reasons: [],
    approvals: [{ personId: expect.any(String), name: 'Ben', revision: 1, approvedAt: expect.any(String) }],
  })
  await commentOnPlan(page, 'And the alerts?')
  await button(thread(page, 'And the alerts?'), 'Edit').waitFor()
  expect(await check(text, ciUrl, ...rule)).toMatchObject(failure('1 thread must still be resolved'))
  expect(page.problems).toEqual([])

  expect((await laptop.run('pull', reviewerUrl)).stderr).toContain('opens only in a signed-in browser')
  const connecting = laptop.start('connect', team.url, '--json')
  await expect.poll(() => connecting.output.stderr, { timeout: 30_000 }).toContain('Waiting')
  const [, url, code] = /Open (\S+)[\s\S]*(\w{4}-\w{4})/.exec(connecting.output.stderr)
  const tab = await page.context().newPage()
  await tab.goto(url)
  await tab.getByLabel('The code').fill(code)
  await button(tab, 'Continue').click()
  await button(tab, 'Connect').click()
  await connecting.done
  const bearer = { authorization: `Bearer ${tokenOf(laptop)}` }
  const status = { collectorVersion: '1', unselectedProjects: 0, journals: [] }
  const attempts = async () => [
    (await laptop.run('pull', reviewerUrl)).code === 0,
    await call(`${team.url}/api/reports/usage`, bearer).then(Boolean, () => false),
    await call(`${team.url}/api/collector/status`, bearer, status).then(Boolean, () => false),
    await tab.evaluate(() => fetch('api/console/report').then(({ ok }) => ok)),
  ]
  expect(await attempts()).toEqual([true, true, true, true])

  await team.owner.json('people', 'remove', 'Ben')
  await page.bringToFront()
  await page.getByRole('heading', { name: 'Sign in to read this Plan' }).waitFor()
  expect(await attempts()).toEqual([false, false, false, false])
  await expect(call(`${team.url}/api/collector/uploads`, bearer, {})).rejects.toMatchObject({ status: 401 })
  await button(page, 'Sign in').click()
  await page.getByText('You were removed').waitFor()
  expect(await check(text, ciUrl)).toMatchObject(failure('The approval of Ben has lapsed'))
}, 300_000)

test('the page offers to sign in, keeps the draft, and shows a typed name apart from a verified one', async () => {
  const team = await givenTeamWithProvider({ PLANHOUSE_OIDC_DOMAINS: 'example.com' })
  const author = createLaptop()
  await author.json('connect', (await team.owner.json('invite', 'Ada')).url)
  const { reviewerUrl, ciUrl } = await shareFrom(author)
  team.provider.accounts.ben = verified('Ben', 'ben@example.com')
  const page = await open(await newPage(), reviewerUrl)
  await commentOnPlan(page, 'Typed.', 'Ben verified')
  await button(page, 'Approve').click()
  await page.locator('.composer textarea').fill('Signed.')
  await button(page, 'Sign in').click()
  await logInAtProvider(page, 'ben')
  await button(page, 'Post approval').click()
  await thread(page, 'Signed.').locator('.verified', { hasText: 'Ben' }).waitFor()
  expect(await thread(page, 'Typed.').locator('.verified').count()).toBe(0)
  expect(await button(page, 'Sign in').count()).toBe(0)
  expect(await author.json('pull', reviewerUrl)).toMatchObject({
    verdicts: [{ author: 'Ben', verified: true }],
    comments: [{ author: 'Ben verified', verified: false }],
  })

  await page.context().clearCookies()
  await button(page, 'Request changes').click()
  await button(page, 'Post request').click()
  await page.getByText('Your sign-in has ended').waitFor()
  await open(await newPage(), ciUrl).then((reader) => reader.getByText('This link is read-only').waitFor())
}, 180_000)

describe('check fails', { timeout: 120_000 }, () => {
  const given = {}
  beforeAll(async () => {
    const [team, author] = [await startTeam({ stopAt: atEnd }), createLaptop()]
    await author.json('connect', (await team.owner.post('/links/invite', { personName: 'Ada' })).url)
    const signIn = async (name) => (await team.signIn('person', name)).headers
    Object.assign(given, { team, author, signIn })
    for (const name of ['Ada', 'Ben', 'Cleo']) given[name.toLowerCase()] = await signIn(name)
  }, 120_000)

  test("for a typed name, a device's token, another site, and whoever shared or pushed", async () => {
    const { team, author, ada, ben, cleo } = given
    const { file, reviewerUrl, maintainerUrl, ciUrl } = await shareFrom(author)
    const { client } = await as(cleo, maintainerUrl)
    await client.addRevision({ payloadCiphertext: (await client.latestRevision()).payloadCiphertext })
    const device = { [deviceHeader]: (await team.connect('Ben')).token }
    for (const headers of [{}, device, { ...ben, 'sec-fetch-site': 'same-site' }, ada, cleo]) {
      await giveVerdict(headers, reviewerUrl)
    }
    expect((await check(text, ciUrl, '--require', 'Ada', 'Ben')).reasons).toEqual([
      'Revision 2 needs 1 verified approval, and has 0.',
      'The approval of Ada is required, and is missing.',
      'The approval of Ben is required, and is missing.',
      'The approval of Ada does not count: they shared or pushed this Plan.',
      'The approval of Cleo does not count: they shared or pushed this Plan.',
      'Not counted: 1 approval under a typed name. Sign in, then approve.',
    ])
    const wait = async (...flags) => (await author.run('pull', file, '--wait', '--timeout', '1s', ...flags)).code
    expect([await wait(), await wait('--approvals', '1')]).toEqual([0, 5])
    await giveVerdict(ben, reviewerUrl)
    expect(await author.json('check', file)).toMatchObject({ passed: true })
    expect(await check(text, ciUrl, '--approvals', '2')).toMatchObject(failure('needs 2 verified approvals, and has 1'))
  })

  test('for other text, an earlier revision, and a request for changes that a maintainer deleted', async () => {
    const { author, ben, cleo } = given
    const { file, reviewerUrl, maintainerUrl, ciUrl } = await shareFrom(author)
    await giveVerdict(ben, reviewerUrl)
    const revised = `${text}\nAnd drop the table.\n`
    expect(await check(revised, ciUrl)).toMatchObject(failure('plan.md differs'))
    const { id } = await giveVerdict(cleo, reviewerUrl, 'request_changes')
    writeFileSync(file, revised)
    await author.json('push', file)
    await (await as({}, maintainerUrl)).client.deleteComment(id)
    expect(await check(revised, ciUrl)).toMatchObject(failure('Ben does not count: it is of revision 1'))
    await giveVerdict(ben, reviewerUrl)
    expect((await check(revised, ciUrl)).reasons).toEqual([expect.stringContaining('Cleo requested changes')])
    await giveVerdict(cleo, reviewerUrl)
    expect(await check(revised, ciUrl, '--approvals', '2')).toMatchObject({ passed: true })
  })

  test('for a folder with a file added, removed or changed, in a checkout with no state', async () => {
    const files = { 'README.md': `${text}\n![Flow](flow.svg)\n`, 'api.md': '# API\n', 'flow.svg': '<svg></svg>' }
    const checkout = (laptop, changes) => {
      mkdirSync(`${laptop.cwd}/spec`)
      for (const [name, content] of Object.entries({ ...files, ...changes })) {
        if (content) writeFileSync(`${laptop.cwd}/spec/${name}`, content)
      }
      return laptop
    }
    const { reviewerUrl } = await checkout(given.author).json('share', 'spec')
    await giveVerdict(given.ben, reviewerUrl)
    const reasons = async (changes) =>
      JSON.parse((await checkout(createLaptop(), changes).run('check', 'spec', '--link', reviewerUrl, '--json')).stdout)
        .reasons
    expect(await reasons({})).toEqual([])
    expect((await reasons({ 'api.md': '', 'more.md': '# More\n', 'flow.svg': '<svg><g/></svg>' })).sort()).toEqual([
      'api.md is missing here, and is part of the latest revision.',
      'flow.svg differs from the latest revision.',
      'more.md is not part of the latest revision.',
    ])
    expect((await checkout(createLaptop()).run('pull', 'spec', '--wait', '--link', reviewerUrl)).code).toBe(0)

    const ci = checkout(createLaptop(), { '.gitignore': 'later.md', '.steps.md': '# Steps', 'later.md': '# Later' })
    const git = (...args) =>
      promisify(execFile)('git', args, { cwd: ci.cwd, env: { ...ci.env, PATH: process.env.PATH } })
    const inCi = async () => JSON.parse((await ci.run('check', 'spec', '--link', reviewerUrl, '--json')).stdout).reasons
    await git('init')
    expect(await inCi()).toEqual([])
    await git('add', '--force', '.')
    expect(await inCi()).toEqual([expect.stringContaining('.steps.md is tracked'), expect.stringContaining('later.md')])
  })

  /** Shares a ciphertext as stock wld does, with no author. */
  async function shareAs({ url: server }, key, planId, payloadCiphertext) {
    const request = newSpace({ reviewer: key, planId, payloadCiphertext })
    const { spaceId } = await createSpace(fetch, server, randomUUID(), request)
    return formatLink({ server, spaceId, key, capability: key }, 'reviewer')
  }

  test("for an approval replayed on another Plan, and for one from the author's own server", async () => {
    const { team, author, ben } = given
    const { reviewerUrl } = await shareFrom(author)
    const { ciphertext } = await giveVerdict(ben, reviewerUrl)
    const { client, link } = await as({}, reviewerUrl)
    const original = [link.key, (await client.space()).planId, (await client.latestRevision()).payloadCiphertext]
    const copy = await shareAs(team, ...original)
    for (const headers of [{}, ben]) {
      await (await as(headers, copy)).client.addComment({ ciphertext, verdictOn: 1, decision: 'approve' })
    }
    expect(await check(text, copy, '--require', 'Ben')).toMatchObject(failure('another text or another Plan'))

    const rogue = await startTeam()
    const forged = await shareAs(rogue, ...original)
    await giveVerdict((await rogue.signIn('person', 'Ben')).headers, forged)
    expect(await check(text, forged, '--require', 'Ben')).toMatchObject({ passed: true })
    expect(await check(text, forged, '--require', 'Ben', '--server', team.url)).toMatchObject(failure('does not exist'))
  })

  test("for wld's Plan unless a required person approved, whatever wld rewrites by itself", async () => {
    const [{ plaintext, ciphertext }] = capturedPlans
    const url = await shareAs(given.team, capture.spaces[0].contentKey, plaintext.planId, ciphertext)
    await giveVerdict(given.ben, url)
    const file = capture.files.planAfterShare
    expect(await check(file, url)).toMatchObject(failure('only people named by --require count'))
    expect(await check(file, url, '--require', 'Ben')).toMatchObject({ passed: true })
    expect(await check(file.replace('send.ts', 'auth.ts'), url, '--require', 'Ben')).toMatchObject(
      failure('front matter'),
    )
  })

  test('in the workflow for GitHub Actions, until each changed Plan has its link and its approval', async () => {
    const { team, author, ben } = given
    const { reviewerUrl, ciUrl } = await shareFrom(author)
    const { cwd, home, env } = createLaptop()
    const workflow = parse(readFileSync('examples/github-actions/plan-approval.yml', 'utf8'))
    const variables = { ...env, ...workflow.env, PATH: process.env.PATH, SERVER: team.url, NUMBER: '7', BASE: 'main' }
    const bash = (script, extra) =>
      promisify(execFile)('bash', ['-eo', 'pipefail', '-c', script], { cwd, env: { ...variables, ...extra } })
    mkdirSync(`${cwd}/docs/plans`, { recursive: true })
    writeFileSync(`${cwd}/docs/plans/my plan.md`, text)
    await bash(`git init -qb main && git remote add origin . && git config user.name A && git config user.email a@example.com
      git commit -q --allow-empty -m base && git switch -qc change && git add . && git commit -qm plan
      git update-ref refs/pull/7/head HEAD && git switch -q main`)
    const run = (body) => {
      writeFileSync(`${home}/event.json`, JSON.stringify({ pull_request: { body } }))
      const script = `planhouse() { "${process.execPath}" "${bin}" "$@"; }\n${workflow.jobs['plan-approval'].steps.at(-1).run}`
      const extra = { HEAD: 'change', RUNNER_TEMP: tempFolder(), GITHUB_EVENT_PATH: `${home}/event.json` }
      return bash(script, extra)
    }
    const body = `Retries.\r\ndocs/plans/my plan.md: ${ciUrl}\r\nThanks.`
    await expect(run(null)).rejects.toMatchObject({ stdout: expect.stringContaining('Add this line') })
    await expect(run(body)).rejects.toMatchObject({ stdout: expect.stringContaining('needs 1 verified approval') })
    await giveVerdict(ben, reviewerUrl)
    expect((await run(body)).stdout).toContain('Ben approved revision 1')
  })

  test('for an approval from before a restore, until it is given again', async () => {
    const { team, author, ben, signIn } = given
    const { reviewerUrl, ciUrl } = await shareFrom(author)
    await giveVerdict(ben, reviewerUrl)
    await (await backUpInProcess(team.databaseUrl, () => new Date(team.time)))({ over: true })
    expect(await check(text, ciUrl)).toMatchObject(failure('The approval of Ben has lapsed'))
    await giveVerdict(await signIn('Ben'), reviewerUrl)
    expect(await check(text, ciUrl)).toMatchObject({ passed: true })
  })
})
