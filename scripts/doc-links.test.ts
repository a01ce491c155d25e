import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'

const notOurs = ['node_modules', 'dist', 'e2e']
const pages = readdirSync('.', { withFileTypes: true })
  .filter(({ name }) => !name.startsWith('.') && !notOurs.includes(name))
  .flatMap((entry) =>
    entry.isDirectory() ? readdirSync(entry.name, { recursive: true }).map((it) => join(entry.name, it)) : entry.name,
  )
  .filter((path) => path.endsWith('.md'))

const tokensOf = (page) => new MarkdownIt().parse(readFileSync(page, 'utf8'), {})

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  tokensOf(page)
    .filter((_, index, all) => all[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )

test.each(pages)('every relative link in %s leads to a file and a heading that exist', (page) => {
  const broken = tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet('href') ?? token.attrGet('src'))
    .filter((link) => {
      if (!link || URL.canParse(link)) return false
      const [path, anchor] = link.split('#')
      const file = path ? join(dirname(page), path) : page
      return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))
    })
  expect(broken).toEqual([])
})
