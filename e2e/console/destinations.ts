import { onTestFinished } from 'vitest'
import { givenLangfuse } from '../langfuse/given.ts'
import { givenExportingTeam } from '../langfuse/team.ts'
import { button, card, link, show, signIn } from './console.ts'

export const field = (scope, name) => scope.getByLabel(name, { exact: true })
export const tick = (scope, name) => scope.getByRole('checkbox', { name })
export const sees = (scope, text) => scope.getByText(text).first().waitFor()
export const tab = (page, name) => link(page.getByRole('navigation', { name: 'Sections' }), name).click()

export async function counts(page) {
  const [pending, accepted, confirmed, unconfirmed, rejected] = await page.locator('.count').allTextContents()
  return {
    pending: +pending,
    accepted: +accepted,
    confirmed: +confirmed,
    unconfirmed: +unconfirmed,
    rejected: +rejected,
  }
}

export async function fillKeys(scope, { publicKey, secretKey }) {
  await field(scope, 'Public key').fill(publicKey)
  await field(scope, 'Secret key').fill(secretKey)
}

/** Fills in the form for Langfuse, with every Project and its history. */
export async function fillForm(page, langfuse, { endpoint = langfuse.url, keys = langfuse.project.credentials } = {}) {
  await show(page, 'view=destinations')
  await link(page, 'Add destination').click()
  await field(page, 'Name').fill('Team Langfuse')
  await field(page, 'Endpoint').fill(endpoint)
  await tick(page, 'Local endpoint').check()
  await field(page, 'External project').fill(langfuse.project.id)
  await fillKeys(page, keys)
  await button(page, 'Tick all').click()
  await tick(page, 'Include history').check()
}

export async function add(page) {
  await button(page, 'Add destination').click()
  await card(page, 'Items').waitFor()
}

/** Ada has sent one row of `shop`, with 7 tokens, and an owner is signed in. */
export async function givenOneRow(options) {
  const [team, langfuse] = await Promise.all([givenExportingTeam(), givenLangfuse({ lagMs: 0 })])
  const laptop = await team.connectLaptop()
  const journal = laptop.journalWith(7)
  const collect = () => laptop.json('collect', '--once', '--all')
  await collect()
  const page = await signIn(team, options)
  // A dozen servers with their sidecars would use up the database's connections.
  onTestFinished(() => Promise.all([page.close(), team.server.stop()]))
  return { team, langfuse, laptop, journal, collect, page }
}
