import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { build } from 'vite'

/** Builds a bundled exporter as a package of its own in dist/, in one file of plain JavaScript with no dependencies. */
export async function buildExporter(folder: string): Promise<void> {
  const outDir = `dist/${folder}`
  await build({
    configFile: false,
    logLevel: 'warn',
    // As ES modules, the libraries leave out what the exporter does not use.
    ssr: { noExternal: true, resolve: { conditions: ['module', 'node'] } },
    resolve: { mainFields: ['module', 'main'] },
    build: { ssr: `${folder}/exporter.ts`, target: 'node20.19', outDir, license: { fileName: 'licenses.md' } },
  })
  const manifest = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  manifest.wld.metricsExporter.entry = './exporter.js'
  writeFileSync(`${outDir}/package.json`, JSON.stringify(manifest, null, 2))
  copyFileSync('LICENSE', `${outDir}/LICENSE`)
}
