import { expect, test } from 'vitest'
import { serve } from '../support/processes.ts'
import { author, planText, reviewer, sharedPlan, standIn } from './people.ts'

const server = await serve()

/** Resolves once the command is waiting. `result` is then its exit code and outcome. */
async function waiting(laptop, target) {
  const { output, done } = laptop.start('pull', target, '--wait', '--json')
  await expect.poll(() => output.stderr).toContain('Waiting for a verdict')
  return { output, result: done.then(({ code, stdout }) => [code, JSON.parse(stdout).outcome]) }
}

test.each([
  [0, 'approved', ({ mei }) => mei.decide('approve')],
  [2, 'changes_requested', ({ mei }) => mei.decide('request_changes')],
  [4, 'closed', ({ ada }) => ada.json('close', 'plan.md')],
  [4, 'revoked', ({ ada }) => ada.json('links', 'plan.md', '--revoke', 'Bot')],
  [4, 'deleted', ({ ada }) => ada.json('unshare', 'plan.md')],
])('pull --wait outlasts mere comments, and exits with %i for "%s"', async (code, outcome, act) => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const { result } = await waiting(author(), (await ada.json('links', 'plan.md', '--add', 'Bot')).url)
  await mei.say('Approved revision 1.')
  await act({ ada, mei })
  expect(await result).toEqual([code, outcome])
})

test("a request for changes wins, and each author's last verdict counts", async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const [mei, oren] = [await reviewer(reviewerUrl, 'Mei'), await reviewer(reviewerUrl, 'Oren')]
  await mei.decide('request_changes', 'Add a rollback.')
  await oren.decide('approve')
  const gate = () => ada.run('pull', 'plan.md', '--wait')
  expect(await gate()).toMatchObject({ code: 2, stdout: expect.stringContaining('> Add a rollback.') })
  await mei.decide('approve')
  expect((await gate()).code).toBe(0)
})

test('an approval does not cover a file that was edited before or during the wait', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const { result } = await waiting(ada, 'plan.md')
  ada.write('plan.md', `${planText}Drop the table.\n`)
  await (await reviewer(reviewerUrl, 'Mei')).decide('approve')
  expect(await result).toEqual([3, 'file_differs'])
  expect((await ada.run('pull', 'plan.md', '--wait')).code).toBe(3)
})

test('an approval does not cover the next revision, and --timeout exits with 5', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  await (await reviewer(reviewerUrl, 'Mei')).decide('approve')
  ada.write('plan.md', '# Second\n')
  await ada.json('push', 'plan.md')
  expect((await ada.run('pull', 'plan.md', '--wait', '--timeout', '0.1s')).code).toBe(5)
  expect(await ada.refusal('pull', 'plan.md', '--timeout', '1s')).toContain('goes with --wait')
})

test('a wait survives a crash and restart of the server', async () => {
  const first = await serve()
  const { ada, reviewerUrl } = await sharedPlan(first)
  const { output, result } = await waiting(ada, 'plan.md')
  await first.stop('SIGKILL')
  await expect.poll(() => output.stderr).toContain('Still waiting')
  await serve(first.env)
  await (await reviewer(reviewerUrl, 'Mei')).decide('approve')
  expect(await result).toEqual([0, 'approved'])
})

test("a wait rides out a proxy's errors, from its first request on", async () => {
  const { reviewerUrl } = await sharedPlan(server)
  await (await reviewer(reviewerUrl, 'Mei')).decide('approve')
  const throughErrors = async (errors) => {
    const proxy = await standIn(async ({ url, headers: { authorization } }, response) => {
      const status = errors.shift()
      if (status) return response.writeHead(status).end('<html>')
      response.end(await (await fetch(server.url + url, { headers: { authorization } })).text())
    })
    const { code } = await author().run('pull', reviewerUrl.replace(server.url, proxy.url), '--wait')
    return [code, errors]
  }
  const results = await Promise.all([[500, 0, 521], [429, 404], [408]].map(throughErrors))
  expect(results).toEqual(Array(3).fill([0, []]))
})

test('an approval through a link that was then revoked ends no wait, and is shown as revoked', async () => {
  const { ada } = await sharedPlan(server)
  await (await reviewer((await ada.json('links', 'plan.md', '--add', 'Intern')).url, 'Mei')).decide('approve')
  await ada.json('links', 'plan.md', '--revoke', 'Intern')
  const { code, stdout } = await ada.run('pull', 'plan.md', '--wait', '--timeout', '0.1s')
  expect(code).toBe(5)
  expect(stdout).toContain(
    '**Mei** (via Intern, revoked) approved revision 1 (its link is revoked: it does not count).',
  )
  expect(await ada.json('pull', 'plan.md')).toMatchObject({
    verdict: null,
    verdicts: [{ counts: false, reason: 'revoked', link: { label: 'Intern', revoked: true } }],
  })
})
