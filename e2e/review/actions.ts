// What a reviewer does in the page, and what they see there.

export async function open(page, url) {
  await page.goto(url)
  await page.locator('article .part').first().waitFor()
  return page
}

/** Selects the nth occurrence of a phrase in the Plan, across elements if need be. */
export function select(page, phrase, nth = 0) {
  return page.evaluate(
    ([phrase, nth]) => {
      const walker = document.createTreeWalker(document.querySelector('article'), NodeFilter.SHOW_TEXT)
      const places = []
      let text = ''
      while (walker.nextNode()) {
        const node = walker.currentNode
        text += node.data.replaceAll('\n', ' ')
        for (let offset = 0; offset < node.length; offset++) places.push([node, offset])
      }
      const start = text.split(phrase, nth + 1).join(phrase).length
      const [first, last] = [places[start], places[start + phrase.length - 1]]
      first[0].parentElement.scrollIntoView({ block: 'nearest' })
      getSelection().setBaseAndExtent(...first, last[0], last[1] + 1)
    },
    [phrase, nth],
  )
}

/** Selects a phrase that is on screen with the mouse. */
export async function drag(page, phrase) {
  await select(page, phrase)
  const { left, right, top, bottom } = await page.evaluate(() => {
    const box = getSelection().getRangeAt(0).getBoundingClientRect().toJSON()
    getSelection().removeAllRanges()
    return box
  })
  await page.mouse.move(left + 1, (top + bottom) / 2)
  await page.mouse.down()
  await page.mouse.move(right - 1, (top + bottom) / 2, { steps: 3 })
  await page.mouse.up()
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true })

export const thread = (page, text) => page.locator('[data-thread]', { hasText: text })

/** Fills in the open draft and posts it. */
export async function send(page, text, name) {
  const form = page.locator('.composer')
  await form.locator('textarea').last().fill(text)
  if (name) await form.getByLabel('Your name').fill(name)
  await form.locator('[type=submit]').click()
  await form.waitFor({ state: 'detached' })
}

export async function startComment(page, phrase, nth) {
  await select(page, phrase, nth)
  await button(page, 'Comment').click()
}

export async function comment(page, phrase, text, name) {
  await startComment(page, phrase)
  await send(page, text, name)
}

export async function commentOnPlan(page, text, name) {
  await button(page, 'Comment on the whole Plan').click()
  await send(page, text, name)
}

export async function suggest(page, phrase, replacement, text, name) {
  await select(page, phrase)
  await button(page, 'Suggest').click()
  await page.getByLabel('Replace it with').fill(replacement)
  await send(page, text, name)
}

export async function reply(page, threadText, text, name) {
  await button(thread(page, threadText), 'Reply').click()
  await send(page, text, name)
}

/** The painted words, each with the text that stands before it in its block. */
export function highlights(page, name = 'thread') {
  return page.evaluate((name) => {
    return [...CSS.highlights.get(name)].map(({ startContainer, startOffset, endContainer, endOffset }) => {
      const range = new Range()
      range.setStart(startContainer, startOffset)
      range.setEnd(endContainer, endOffset)
      const text = range.toString().replaceAll('\n', ' ')
      range.setStart(startContainer.parentElement.closest('[data-block]'), 0)
      range.setEnd(startContainer, startOffset)
      return { text, before: range.toString() }
    })
  }, name)
}

export const highlighted = async (page) => (await highlights(page)).map(({ text }) => text)
