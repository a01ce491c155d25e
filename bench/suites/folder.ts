import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inNewBrowser, startBrowser, whenPainted } from '../support/browser.ts'
import { tempFolder } from '../support/cleanup.ts'
import { median, medianTime, repeat } from '../support/measure.ts'
import { madeUpPicture } from '../support/picture.ts'
import { madeUpPlan } from '../support/prose.ts'
import type { Row } from '../support/row.ts'
import { runCommand, startServer } from '../support/server.ts'

const [runs, fileCount, imageCount] = [5, 50, 20]

/** Files of 10 kB, and images of 200 kB. */
function madeUpFolder(): string {
  const folder = tempFolder()
  for (let index = 0; index < fileCount; index++) {
    const image = index < imageCount ? `\n\n![Figure ${index}](${index}.png)\n` : ''
    if (image) writeFileSync(join(folder, `${index}.png`), madeUpPicture(500, 400))
    writeFileSync(join(folder, `${index}.md`), madeUpPlan(10_000, index + 1) + image)
  }
  return folder
}

export async function run(): Promise<Row[]> {
  const [{ url }, browser] = [await startServer(), await startBrowser()]
  const env = { HOME: tempFolder(), PLANHOUSE_HOME: tempFolder() }
  const yardstick = { name: '`planhouse --version`', value: await medianTime(runs, () => runCommand(['--version'])) }
  const folders = Array.from({ length: runs }, madeUpFolder)
  const rows: Row[] = []
  const measure = async (work: string, argsOf: (folder: string) => string[]): Promise<void> => {
    const value = await medianTime(runs, (run) => runCommand(argsOf(folders[run] ?? ''), env))
    rows.push({ work, result: { value, unit: 'ms' }, yardstick })
  }

  await measure('`planhouse share`, a folder of 50 files and 20 images, 4.5 MB', (it) => ['share', it, '--server', url])
  for (const folder of folders) appendFileSync(join(folder, '0.md'), '\nOne more sentence.\n')
  await measure('`planhouse push` of it, with one file changed', (it) => ['push', it])
  await measure('`planhouse pull --out` of it', (it) => ['pull', it, '--out', tempFolder()])

  const { reviewerUrl } = JSON.parse(await runCommand(['share', folders[0] ?? '', '--json'], env))
  const openings = await repeat(3, () =>
    inNewBrowser(browser, async (page) => {
      await page.goto(reviewerUrl, { waitUntil: 'commit' })
      const text = await whenPainted(page, `document.querySelector('article h1')`)
      return {
        text,
        images: await whenPainted(page, `document.querySelectorAll('article img').length === ${imageCount}`),
      }
    }),
  )
  return [
    ...rows,
    { work: 'Review page: its text visible', result: { value: median(openings.map(({ text }) => text)), unit: 'ms' } },
    {
      work: 'And all its images decrypted',
      result: { value: median(openings.map(({ images }) => images)), unit: 'ms' },
    },
  ]
}
