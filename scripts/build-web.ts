import { readdirSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, constants, gzip } from 'node:zlib'
import { build } from 'vite'

/** Builds each web/*.html, and a Brotli and a gzip copy of each asset. */
export async function buildWeb(outDir: string): Promise<void> {
  const pages = readdirSync('web').filter((name) => name.endsWith('.html'))
  await build({
    configFile: false,
    logLevel: 'warn',
    root: 'web',
    base: './',
    build: {
      outDir: resolve(outDir),
      emptyOutDir: true,
      license: { fileName: 'licenses.md' },
      modulePreload: { polyfill: false },
      rolldownOptions: { input: pages.map((name) => resolve('web', name)) },
    },
  })
  const assets = join(outDir, 'assets')
  await Promise.all(readdirSync(assets).map((name) => precompress(join(assets, name))))
}

async function precompress(path: string): Promise<void> {
  const bytes = await readFile(path)
  // The top quality takes half a minute on the diagram library, and saves a tenth.
  const params = { [constants.BROTLI_PARAM_QUALITY]: bytes.length > 500_000 ? 6 : 11 }
  await writeFile(`${path}.br`, await promisify(brotliCompress)(bytes, { params }))
  await writeFile(`${path}.gz`, await promisify(gzip)(bytes, { level: 9 }))
}
