import { expect, test } from 'vitest'
import { clockedServer } from './support/clocked-server.ts'
import { outcomeOf, request } from './support/requests.ts'

test('a mistyped address gets a sentence in a browser, and JSON in a program', async () => {
  const url = `${(await clockedServer()).url}/consol`
  const shown = await request(url, { headers: { accept: 'text/html,*/*' } })
  expect(shown).toMatchObject({ status: 404, body: expect.stringMatching(/^There is no page/) })
  expect(await outcomeOf(request(url))).toBe('404 not_found')
})
