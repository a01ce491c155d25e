import { type Browser, chromium, type Page } from 'playwright-core'
import { launchOptions } from '../../scripts/browser-options.ts'
import { atEnd } from './cleanup.ts'
import { repeat } from './measure.ts'

export async function startBrowser(): Promise<Browser> {
  const browser = await chromium.launch(launchOptions())
  atEnd(() => browser.close())
  return browser
}

export async function inNewBrowser<T>(browser: Browser, work: (page: Page) => Promise<T>): Promise<T> {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } })
  return work(page).finally(() => page.close())
}

/** The page's clock at the end of the first frame in which `condition` holds. */
export function whenPainted(page: Page, condition: string): Promise<number> {
  return page.evaluate(`new Promise((done, fail) => {
    const look = () => requestAnimationFrame(() => (${condition}) ? setTimeout(() => done(performance.now())) : look())
    look()
    setTimeout(() => fail(new Error('It did not appear')), 60000)
  })`)
}

/** 10 Mbit/s and 40 ms. */
export async function throttle(page: Page): Promise<void> {
  const session = await page.context().newCDPSession(page)
  const throughput = 10e6 / 8
  const conditions = { offline: false, latency: 40, downloadThroughput: throughput, uploadThroughput: throughput }
  await session.send('Network.enable')
  await session.send('Network.emulateNetworkConditions', conditions)
}

/** For each act, the milliseconds of all that the page's main thread does: script, style, layout and paint. */
export async function mainThreadCosts(
  page: Page,
  runs: number,
  act: (run: number) => Promise<void>,
): Promise<number[]> {
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable')
  const busySeconds = async (): Promise<number> =>
    (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ??
    Number.NaN
  return repeat(runs, async (run) => {
    const before = await busySeconds()
    await act(run)
    await page.waitForTimeout(50)
    return 1000 * ((await busySeconds()) - before)
  })
}
