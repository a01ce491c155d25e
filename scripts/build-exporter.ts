import { copyFileSync, writeFileSync } from 'node:fs'
import { build } from 'vite'
import manifest from '../langfuse-exporter/package.json'

/** The Langfuse exporter as a package of its own, in one file of plain JavaScript. */
export async function buildExporter(outDir: string): Promise<void> {
  await build({
    configFile: false,
    logLevel: 'warn',
    build: { ssr: 'langfuse-exporter/exporter.ts', target: 'node20.19', outDir },
  })
  const metricsExporter = { ...manifest.wld.metricsExporter, entry: './exporter.js' }
  writeFileSync(`${outDir}/package.json`, JSON.stringify({ ...manifest, wld: { metricsExporter } }, null, 2))
  copyFileSync('LICENSE', `${outDir}/LICENSE`)
}
