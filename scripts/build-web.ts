import { readdirSync, readFileSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, constants, gzip } from 'node:zlib'
import { build } from 'vite'
import { selfContained } from './self-contained.ts'

/** Builds each web/*.html, and a Brotli and a gzip copy of each asset. */
export async function buildWeb(outDir: string): Promise<void> {
  const pages = readdirSync('web').filter((name) => name.endsWith('.html'))
  // Each page is built alone, so that it has one script and one style sheet, with nothing in them for another page.
  for (const page of pages) {
    await build({
      configFile: false,
      logLevel: 'warn',
      root: 'web',
      base: './',
      resolve: { alias: { entities: resolve('web/markdown/entities.ts') } },
      // Calls of `h` are shorter than those of the automatic JSX runtime.
      oxc: {
        jsx: { runtime: 'classic', pragma: 'h', pragmaFrag: 'Fragment' },
        jsxInject: "import { Fragment, h } from 'preact'",
      },
      plugins: page === 'session-export.html' ? [selfContained()] : [],
      build: {
        outDir: resolve(outDir),
        emptyOutDir: false,
        chunkSizeWarningLimit: 1000,
        license: { fileName: page.replace('.html', '.licenses.md') },
        modulePreload: { polyfill: false },
        rolldownOptions: { input: resolve('web', page) },
      },
    })
  }
  const assets = join(outDir, 'assets')
  const html = pages.map((name) => (name === 'diagram.html' ? '' : readFileSync(join(outDir, name), 'utf8'))).join()
  // The top quality is slow, so it is kept for what a page needs before it can show anything.
  await Promise.all(readdirSync(assets).map((name) => precompress(join(assets, name), html.includes(name) ? 11 : 6)))
}

async function precompress(path: string, quality: number): Promise<void> {
  const bytes = await readFile(path)
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality }
  await writeFile(`${path}.br`, await promisify(brotliCompress)(bytes, { params }))
  await writeFile(`${path}.gz`, await promisify(gzip)(bytes, { level: 9 }))
}
