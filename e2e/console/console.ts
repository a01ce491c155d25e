import { newPage } from '../support/browser.ts'

/** A browser of its own, signed in by a new link. */
export async function signIn({ owner }, { viewer, ...options } = {}) {
  const page = await newPage(options)
  await page.goto((await owner.json('login', ...(viewer ? ['--viewer'] : []))).url)
  await button(page, 'Sign in').click()
  await button(page, 'Sign out').waitFor()
  return page
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true })
export const link = (scope, name) => scope.getByRole('link', { name, exact: true })
export const card = (page, name) => page.getByRole('region', { name, exact: true })
export const show = (page, query) => page.goto(new URL(`?${query}`, page.url()).href)

export const headlines = (page) => page.locator('.headline').allTextContents()

export function rowsOf(scope) {
  const textsOf = (rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent.trim()))
  return scope.locator('tbody tr').evaluateAll(textsOf)
}

/** Presses the button in the dialog that is open. */
export const answer = (page, name) => button(page.getByRole('dialog'), name).click()

export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > screen.width)
