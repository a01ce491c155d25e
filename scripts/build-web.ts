import { readdirSync, readFileSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, constants, gzip } from 'node:zlib'
import { build, type Plugin } from 'vite'
import { selfContained } from './self-contained.ts'

const askEarly = (): Plugin => runFirst(resolve('web/space/early.ts'))
const pluginsOf: Record<string, () => Plugin[]> = {
  'review.html': () => [askEarly(), compileEarly()],
  'session.html': () => [askEarly(), compileEarly()],
  'session-export.html': () => [selfContained()],
}

/** Builds each web/*.html, and a Brotli and a gzip copy of each asset. */
export async function buildWeb(outDir: string): Promise<void> {
  const pages = readdirSync('web').filter((name) => name.endsWith('.html'))
  // Each page alone, so that it is one script and one style sheet, with nothing in them for another page.
  for (const page of pages) {
    await build({
      configFile: false,
      logLevel: 'warn',
      root: 'web',
      base: './',
      resolve: { alias: { entities: resolve('web/markdown/entities.ts') } },
      plugins: pluginsOf[page]?.(),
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

/** Adds a script that waits for no other. Vite would merge one that the page names into the page's own. */
function runFirst(id: string): Plugin {
  return {
    name: 'run-first',
    buildStart() {
      this.emitFile({ type: 'chunk', id })
    },
    transformIndexHtml(html, { bundle = {} }) {
      const chunk = Object.values(bundle).find((file) => file.type === 'chunk' && file.facadeModuleId === id)
      return html.replace('<script', `<script async type="module" src="./${chunk?.fileName}"></script>\n    <script`)
    },
  }
}

/** Chromium then compiles the script while it downloads, and not function by function before the first paint. */
function compileEarly(): Plugin {
  return {
    name: 'compile-early',
    generateBundle: {
      // The hint must come first, and Vite puts code of its own before a banner.
      order: 'post',
      handler(_, bundle) {
        for (const file of Object.values(bundle)) {
          if (file.type === 'chunk' && file.isEntry) file.code = `//# allFunctionsCalledOnLoad\n${file.code}`
        }
      },
    },
  }
}

async function precompress(path: string, quality: number): Promise<void> {
  const bytes = await readFile(path)
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality }
  await writeFile(`${path}.br`, await promisify(brotliCompress)(bytes, { params }))
  await writeFile(`${path}.gz`, await promisify(gzip)(bytes, { level: 9 }))
}
