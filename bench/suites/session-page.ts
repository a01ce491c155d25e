import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { inNewBrowser, mainThreadCosts, startBrowser, throttle, whenPainted } from '../support/browser.ts'
import { tempFolder } from '../support/cleanup.ts'
import { median, percentile, repeat } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { runCommand, startServer } from '../support/server.ts'
import { madeUpSession } from '../support/session.ts'

export async function run(): Promise<Row[]> {
  const [server, browser, home] = [await startServer(), await startBrowser(), tempFolder()]
  const file = join(home, 'session.json')
  writeFileSync(file, madeUpSession(50e6, 20_000))
  const share = ['session', 'share', file, '--server', server.url, '--yes', '--json']
  const { url } = JSON.parse(await runCommand(share, { PLANHOUSE_HOME: home }))
  const open = async (page: Page, condition: string): Promise<number> => {
    await page.goto(url, { waitUntil: 'commit' })
    return whenPainted(page, condition)
  }

  const firstScreens = await repeat(3, () =>
    inNewBrowser(browser, (page) => throttle(page).then(() => open(page, `document.querySelector('.item')`))),
  )
  return inNewBrowser(browser, async (page) => {
    const loaded = await open(page, `document.querySelector('article[aria-busy=false]')`)
    await page.mouse.move(700, 400)
    const steps = await mainThreadCosts(page, 200, () => page.mouse.wheel(0, 120))
    if ((await page.evaluate<number>('scrollY')) < 20_000) throw new Error('The page did not scroll')
    const search = async (words: string, status: string): Promise<number> => {
      const typedAt = await page.fill('[type=search]', words).then(() => page.evaluate<number>('performance.now()'))
      return (await whenPainted(page, `document.querySelector('search').textContent.includes('${status}')`)) - typedAt
    }
    const [firstSearch, laterSearch] = [await search('no such words', 'None'), await search('module-3000.', '1 of')]
    const row = (work: string, value: number, target?: Row['target']): Row => ({
      work,
      result: { value, unit: 'ms' },
      target,
    })
    return [
      row('First screen of a 50 MB Session, cold, at 10 Mbit/s and 40 ms', median(firstScreens), { atMost: 2000 }),
      row('All of it decrypted and searchable, on loopback', loaded),
      row('A notch of the scroll wheel there, 95th percentile', percentile(steps, 95), { atMost: 16.7 }),
      row('The slowest notch', Math.max(...steps)),
      row('The first search through all of it, with its 200 ms pause', firstSearch),
      row('A later search', laterSearch),
    ]
  })
}
