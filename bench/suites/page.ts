import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import type { Browser, Page } from 'playwright-core'
import { inNewBrowser, mainThreadCosts, startBrowser, throttle, whenPainted } from '../support/browser.ts'
import { atEnd } from '../support/cleanup.ts'
import { median, percentile, repeat, time } from '../support/measure.ts'
import { madeUpPlan } from '../support/prose.ts'
import { type ReviewedPlan, reviewedPlan } from '../support/reviewed-plan.ts'
import type { Figure, Row } from '../support/row.ts'
import { runCommand, startServer } from '../support/server.ts'

const ms = (value: number): Figure => ({ value, unit: 'ms' })

export async function run(): Promise<Row[]> {
  const server = await startServer()
  const browser = await startBrowser()
  const usual = await reviewedPlan(server.url, madeUpPlan(20_000), 10)
  const tenth = await reviewedPlan(server.url, madeUpPlan(50_000), 100)
  const large = await reviewedPlan(server.url, madeUpPlan(500_000), 1000)
  const rows = [await weight(usual), await coldLoad(browser, usual), await live(browser, usual)]
  const scaling = async (work: string, measure: (plan: ReviewedPlan) => Promise<number>): Promise<Row> => {
    const runs = await repeat(3, async () => ({ small: await measure(tenth), big: await measure(large) }))
    const yardstick = { name: 'A tenth of it', value: median(runs.map(({ small }) => small)) }
    return { work, result: ms(median(runs.map(({ big }) => big))), yardstick, target: { atMost: 10 } }
  }
  const opening = (plan: ReviewedPlan): Promise<number> => inNewBrowser(browser, (page) => open(page, plan))
  rows.push(await scaling('Open a 500 kB Plan with 1,000 comments', opening), await typing(browser, large))
  await Promise.all([tenth.revise(), large.revise()])
  rows.push(await scaling('The same, with the comments carried to a new revision', opening))
  rows.push(await scaling('Compare its two revisions', (plan) => inNewBrowser(browser, (page) => compare(page, plan))))
  rows.push(await scaling('`planhouse pull` of it', ({ url }) => time(() => runCommand(['pull', url], server.env))))
  rows.push(await longLine(browser, server.url))
  return rows
}

async function open(page: Page, { url, commentCount }: ReviewedPlan): Promise<number> {
  await page.goto(url, { waitUntil: 'commit' })
  const isListed = `document.querySelectorAll('[data-thread]').length >= ${commentCount}`
  return whenPainted(page, `${isListed} && CSS.highlights.get('thread')?.size > 0`)
}

async function compare(page: Page, plan: ReviewedPlan): Promise<number> {
  await open(page, plan)
  const start = await page.evaluate<number>(`{
    const picker = document.querySelector('[aria-label="Compare with"]')
    picker.value = 1
    picker.dispatchEvent(new Event('change'))
    performance.now()
  }`)
  return (await whenPainted(page, `document.querySelector('article ins')`)) - start
}

async function weight({ url }: ReviewedPlan): Promise<Row> {
  const paths = (await (await fetch(url)).text()).match(/[^"]+\.(?:js|css)(?=")/g) ?? []
  const files = await Promise.all(paths.map(async (path) => (await fetch(new URL(path, url))).arrayBuffer()))
  const bytes = files.reduce((sum, file) => sum + gzipSync(file, { level: 9 }).length, 0)
  return {
    work: 'Review page: script and style to read and comment, gzip',
    result: { value: bytes / 1000, unit: 'kB' },
    target: { atMost: 75 },
  }
}

/** The page paints nothing before its text, so its first contentful paint is that of the text. */
async function coldLoad(browser: Browser, plan: ReviewedPlan): Promise<Row> {
  const html = await inNewBrowser(browser, (page) => open(page, plan).then(() => page.innerHTML('article')))
  const body = brotliCompressSync(`<!doctype html><link rel="icon" href="data:,"><article>${html}</article>`)
  const headers = { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'br' }
  const staticServer = createServer((_, response) => response.writeHead(200, headers).end(body))
  await once(staticServer.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => staticServer.close())

  const firstPaint = (url: string): Promise<number> =>
    inNewBrowser(browser, async (page) => {
      await throttle(page)
      await page.goto(url, { waitUntil: 'commit' })
      const paint = await page.evaluate<number>(`new Promise((done) => new PerformanceObserver((list) => {
        const [entry] = list.getEntriesByName('first-contentful-paint')
        if (entry) done(document.querySelector('article h1') ? entry.startTime : 0)
      }).observe({ type: 'paint', buffered: true }))`)
      if (!paint) throw new Error('The page painted something before its text')
      return paint
    })
  const staticUrl = `http://127.0.0.1:${(staticServer.address() as AddressInfo).port}`
  const runs = await repeat(9, async () => ({ plain: await firstPaint(staticUrl), ours: await firstPaint(plan.url) }))
  return {
    work: 'Review page: a 20 kB Plan visible, cold, at 10 Mbit/s and 40 ms',
    result: ms(median(runs.map(({ ours }) => ours))),
    yardstick: { name: 'A static page with the same text', value: median(runs.map(({ plain }) => plain)) },
  }
}

async function longLine(browser: Browser, server: string): Promise<Row> {
  const opening = async (length: number): Promise<number> => {
    const { url } = await reviewedPlan(server, 'word '.repeat(length / 5), 0)
    return inNewBrowser(browser, async (page) => {
      await page.goto(url, { waitUntil: 'commit' })
      return whenPainted(page, `document.querySelector('article p')`)
    })
  }
  const yardstick = { name: 'A tenth of it', value: await opening(130_000) }
  return {
    work: 'Open a Plan that is one line of 1.3 MB',
    result: ms(await opening(1_300_000)),
    yardstick,
    target: { atMost: 10 },
  }
}

function typing(browser: Browser, plan: ReviewedPlan): Promise<Row> {
  return inNewBrowser(browser, async (page) => {
    await open(page, plan)
    await page.keyboard.press('c')
    await page.waitForTimeout(1000)
    const costs = await mainThreadCosts(page, 80, (stroke) => page.keyboard.press(stroke % 6 === 5 ? 'Space' : 'w'))
    if ((await page.inputValue('textarea')).length !== costs.length) throw new Error('Keystrokes were lost')
    return { work: 'A keystroke there, 95th percentile', result: ms(percentile(costs, 95)), target: { atMost: 16.7 } }
  })
}

function live(browser: Browser, plan: ReviewedPlan): Promise<Row> {
  return inNewBrowser(browser, (writer) =>
    inNewBrowser(browser, async (reader) => {
      await Promise.all([open(writer, plan), open(reader, plan)])
      const delays = await repeat(20, async (round) => {
        await writer.click('[aria-label="Comment on the whole Plan"]')
        await writer.fill('textarea', `Live comment ${round}.`)
        if (round === 0) await writer.fill('[autocomplete=name]', 'Reviewer')
        const shown = whenPainted(reader, `document.querySelector('.panel').textContent.includes('comment ${round}.')`)
        const sentAt = await writer.evaluate<number>(`document.querySelector('.composer').requestSubmit(), Date.now()`)
        const shownAt = (await shown) + (await reader.evaluate<number>('performance.timeOrigin'))
        await writer.waitForSelector('.composer', { state: 'detached' })
        return shownAt - sentAt
      })
      const work = 'A comment, from Post to the screen of another browser, 95th percentile'
      return { work, result: ms(percentile(delays, 95)), target: { atMost: 200 } }
    }),
  )
}
