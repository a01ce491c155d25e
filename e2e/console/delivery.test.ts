import { expect, test } from 'vitest'
import { givenLangfuse } from '../langfuse/given.ts'
import { expectAccessible } from '../support/browser.ts'
import { answer, button, card, link, show } from './console.ts'
import { add, counts, field, fillForm, fillKeys, givenOneRow, sees, tab, tick } from './destinations.ts'

test('wrong keys pause it, and saving the right ones resumes it and leaves no secret in the page', async () => {
  const { langfuse, page } = await givenOneRow()
  await fillForm(page, langfuse, { keys: { publicKey: 'pk-lf-wrong', secretKey: 'sk-lf-wrong' } })
  await add(page)
  await sees(page, 'Paused')
  await link(page, 'Usage').click()
  await sees(page, '1 item waits for Team Langfuse. The keys were refused.')
  await link(page, 'Team Langfuse').click()
  await button(page, 'Test connection').click()
  await sees(page, 'The test failed. The keys were refused.')
  await expectAccessible(page)

  await tab(page, 'Credentials')
  await sees(page, 'Secret key: saved')
  expect(await field(page, 'Secret key').getAttribute('type')).toBe('password')
  await fillKeys(page, langfuse.project.credentials)
  await button(page, 'Save credentials').click()
  await expect.poll(() => langfuse.project.tokens).toBe(7)
  await page.locator('.badge', { hasText: 'Delivering' }).waitFor()
  expect([await field(page, 'Public key').inputValue(), await field(page, 'Secret key').inputValue()]).toEqual(['', ''])
  expect(await page.getByText('The test failed').count()).toBe(0)
})

test('an unconfirmed item goes again only after a warning', async () => {
  const { langfuse, page } = await givenOneRow()
  langfuse.chooseFault = ({ body }) => (body.includes('spanId') ? { answer: 'gatewayTimeout' } : undefined)
  await fillForm(page, langfuse)
  await add(page)
  await expect.poll(() => counts(page)).toMatchObject({ pending: 0, unconfirmed: 1 })
  await sees(card(page, 'Latest results'), 'The destination answered with HTTP 504.')
  await page.locator('.badge', { hasText: 'Needs attention' }).waitFor()
  langfuse.chooseFault = () => undefined
  await button(page, 'Resend').click()
  await sees(page.getByRole('dialog'), 'counts it twice')
  expect(langfuse.project.spans).toEqual([])
  await answer(page, 'Resend')
  await expect.poll(() => counts(page)).toMatchObject({ unconfirmed: 0, confirmed: 1 })
  expect(langfuse.project.tokens).toBe(7)
})

test('a failed test stands only until the destination works again, and one that is revoked elsewhere loses its controls', async () => {
  const { team, langfuse, page } = await givenOneRow()
  await fillForm(page, langfuse)
  await add(page)
  await expect.poll(() => counts(page)).toMatchObject({ confirmed: 1 })
  await langfuse.close()
  await button(page, 'Test connection').click()
  await sees(page, 'The test failed.')
  await page.locator('.badge', { hasText: 'Retrying' }).waitFor()
  await langfuse.listen()
  await page.locator('.badge', { hasText: 'Delivering' }).waitFor()
  await page.getByText('The test failed').waitFor({ state: 'detached' })

  await team.owner.json('destinations', 'revoke', 'Team Langfuse', '--yes')
  await sees(page, 'It may have been revoked.')
  expect(await page.locator('main :is(.badge, button)').count()).toBe(0)
})

test('an item that reads back with other values is shown', async () => {
  const { langfuse, page } = await givenOneRow()
  langfuse.chooseFault = () => {
    for (const span of langfuse.project.spans) span.costDetails.total = 1
  }
  await fillForm(page, langfuse)
  await add(page)
  await sees(page, 'The destination holds 1 item with other values')
})

test.each([
  ['The same place', 27],
  ['Another place', 20],
])('a change of address counts the backlog and needs the keys again: %s', async (choice, tokens) => {
  const { langfuse, journal, collect, page } = await givenOneRow()
  const gone = await givenLangfuse()
  await gone.close()
  await fillForm(page, langfuse, { endpoint: gone.url })
  await add(page)
  await sees(page, 'Nothing listens at that address')
  await tab(page, 'Destination')
  await button(page, 'Change').click()
  const dialog = page.getByRole('dialog')
  await field(dialog, 'Endpoint').fill(langfuse.url)
  await dialog.getByRole('radio', { name: choice }).check()
  if (choice === 'Another place') await sees(dialog, 'This drops 1 pending item.')
  expect(await dialog.locator('input:invalid').count()).toBe(2)
  await fillKeys(dialog, langfuse.project.credentials)
  await expectAccessible(page)
  await answer(page, 'Change address')
  await sees(card(page, 'Address'), langfuse.url)

  journal.append(journal.usage(20, { ts: new Date().toISOString() }))
  await collect()
  await expect.poll(() => langfuse.project.tokens).toBe(tokens)
  await gone.listen()
})

test('names go along only once they are turned on, and revoking says what it drops', async () => {
  const { team, langfuse, journal, collect, page } = await givenOneRow()
  await fillForm(page, langfuse)
  await add(page)
  await expect.poll(() => langfuse.project.tokens).toBe(7)
  await tab(page, 'Destination')
  await button(page, 'Send names').click()
  await answer(page, 'Send names')
  await button(page, 'Stop sending names').waitFor()
  journal.append(journal.usage(20))
  await collect()
  await expect
    .poll(() => langfuse.project.spans.map(({ userId }) => userId))
    .toEqual([expect.stringMatching(/^u_/), 'Ada'])

  langfuse.suspended = true
  journal.append(journal.usage(300))
  await collect()
  await sees(page, 'suspended ingestion')
  await button(page, 'Revoke').click()
  await sees(page.getByRole('dialog'), 'This drops 1 pending item.')
  journal.append(journal.usage(4000))
  await collect()
  await answer(page, 'Revoke')
  await sees(page.getByRole('dialog'), /nothing has changed yet. This drops 2 pending items/)
  await answer(page, 'Revoke')
  await sees(page, /Team Langfuse is revoked\. Dropped 2 unsent items\. (No|A) call .*in flight/)
  await card(page, 'Nothing is exported').waitFor()
  expect(await team.owner.json('destinations', 'status')).toEqual([])
})

test('clearing a Project says so if a call was in flight', async () => {
  const { langfuse, page } = await givenOneRow()
  langfuse.chooseFault = ({ body }) => (body.includes('spanId') ? { answer: 'hang' } : undefined)
  await fillForm(page, langfuse)
  await add(page)
  await sees(page, 'Last attempt: under way')
  await show(page, 'view=settings&section=projects')
  await tick(page, 'shop (Ada)').check()
  await button(page, 'Clear history (1)').click()
  await answer(page, 'Clear history')
  await sees(page.getByRole('dialog'), 'was in flight, and cannot be recalled')
  // Else the sidecar would wait for that call when it stops.
  await langfuse.close()
  await langfuse.listen()
})

test('what got a 200 and never becomes readable stays accepted, and no resend is offered at first', async () => {
  const { langfuse, page } = await givenOneRow()
  langfuse.chooseFault = ({ kind }) => (kind === 'send' ? { answer: 'lose' } : undefined)
  await fillForm(page, langfuse)
  await add(page)
  const readBacks = () => langfuse.requests.filter(({ url }) => url.searchParams.has('filter')).length
  await expect.poll(readBacks, { timeout: 30_000 }).toBeGreaterThan(1)
  await expect.poll(() => counts(page)).toEqual({ pending: 0, accepted: 1, confirmed: 0, unconfirmed: 0, rejected: 0 })
  expect(await button(page, 'Resend').count()).toBe(0)
  expect(langfuse.requests.filter(({ body }) => body.includes('spanId'))).toHaveLength(1)
})
