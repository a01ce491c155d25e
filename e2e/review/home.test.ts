import { beforeAll, expect, test } from 'vitest'
import { expectAccessible, newPage } from '../support/browser.ts'
import { serve } from '../support/processes.ts'
import { pullAsWld } from '../support/wld-rules.ts'
import { button } from './actions.ts'

const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})

async function home(server = shared.server) {
  const page = await newPage()
  await page.goto(server.url)
  await page.getByRole('textbox').waitFor()
  return page
}

function drop(page, name, bytes) {
  return page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer()
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name))
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
    },
    [name, [...bytes]],
  )
}

test('a dropped file with a BOM and CRLF becomes a Plan that wld can pull, once, though a reply is lost', async () => {
  const page = await home()
  await drop(page, 'notes.md', Buffer.from('\ufeff---\r\nstatus: draft\r\n---\r\n\r\nNo heading.\r\n'))
  await expect.poll(() => page.getByRole('textbox').inputValue()).toContain('No heading.')
  await page.getByLabel('Expiry').selectOption('7')
  const lost = {}
  await page.route(
    '**/replay',
    async (route) => {
      lost.space = await (await route.fetch()).json()
      await route.abort()
    },
    { times: 1 },
  )
  await button(page, 'Encrypt and share').click()
  await page.getByText('cannot be reached').waitFor()
  await button(page, 'Encrypt and share').click()
  const { space, plan } = await pullAsWld(await page.getByRole('textbox', { name: 'Maintainer link' }).inputValue())
  expect(space).toMatchObject({ spaceId: lost.space.spaceId, expiresAt: expect.any(String) })
  expect(plan).toMatchObject({ title: 'notes', metadata: { status: 'draft' }, body: 'No heading.\n' })
})

test('an empty box and a binary file are named as the cause', async () => {
  const page = await home()
  await button(page, 'Encrypt and share').click()
  expect(await page.getByRole('alert').textContent()).toContain('is empty')
  await drop(page, 'logo.png', [0x89, 0x50, 0x4e, 0x47, 0])
  await expect.poll(() => page.getByRole('alert').textContent()).toContain('logo.png is binary')
})

test('the creation guard holds for the browser, and the text stays', async () => {
  const page = await home(await serve({ PLANHOUSE_CREATE_FROM: '10.0.0.0/8' }))
  await page.getByRole('textbox').fill('# Mine')
  await button(page, 'Encrypt and share').click()
  expect(await page.getByRole('alert').textContent()).toContain('PLANHOUSE_CREATE_FROM')
  expect(await page.getByRole('textbox').inputValue()).toBe('# Mine')
})

const maintainerLinks = (page) =>
  page.locator('input[aria-label^="Maintainer link"]').evaluateAll((fields) => fields.map(({ value }) => value))

async function share(page, text) {
  const before = (await maintainerLinks(page)).length
  await page.getByLabel('Paste Markdown').fill(text)
  await button(page, 'Encrypt and share').click()
  await expect.poll(() => maintainerLinks(page)).toHaveLength(before + 1)
  return (await maintainerLinks(page))[0]
}

test('a maintainer link outlasts a dropped file, another share and a closed tab, until it is forgotten', async () => {
  const page = await home()
  const first = await share(page, '# First')
  expect(await page.locator(':focus').textContent()).toContain('Your Plan is shared: First')
  await drop(page, 'second.md', Buffer.from('# Second'))
  await expect.poll(() => page.getByLabel('Paste Markdown').inputValue()).toBe('# Second')
  expect(await page.getByRole('textbox', { name: 'Maintainer link' }).inputValue()).toBe(first)
  const second = await share(page, '# Second')
  await page.close()

  const later = await page.context().newPage()
  await later.goto(shared.server.url)
  await expect.poll(() => maintainerLinks(later)).toEqual([second, first])
  await expectAccessible(later)
  await button(later, 'Forget these links').click()
  await button(later.getByRole('dialog'), 'Forget').click()
  await expect.poll(() => maintainerLinks(later)).toEqual([first])
  expect(await later.evaluate(() => JSON.stringify(localStorage))).not.toContain(/key=([\w-]+)/.exec(second)[1])
})

test('where the browser stores nothing, the page asks before it is left with a maintainer link', async () => {
  const page = await home()
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException('The storage is full', 'QuotaExceededError')
    }
  })
  const link = await share(page, '# Mine')
  await page.getByText('this browser cannot store it').waitFor()
  const asked = page.waitForEvent('dialog')
  await page.close({ runBeforeUnload: true })
  await (await asked).dismiss()
  expect(await maintainerLinks(page)).toEqual([link])
})

test("a dropped file's name titles its text when that is edited, and not other text that replaces it", async () => {
  const page = await home()
  const box = page.getByLabel('Paste Markdown')
  const dropNotes = async () => {
    await drop(page, 'notes.md', Buffer.from('No heading.'))
    await expect.poll(() => box.inputValue()).toBe('No heading.')
  }
  await dropNotes()
  expect((await pullAsWld(await share(page, 'Other words.'))).plan.title).toBe('Untitled Plan')
  await dropNotes()
  await box.press('End')
  await box.press('!')
  await button(page, 'Encrypt and share').click()
  await expect.poll(() => maintainerLinks(page)).toHaveLength(2)
  expect((await pullAsWld((await maintainerLinks(page))[0])).plan.title).toBe('notes')
})
