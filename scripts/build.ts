// Builds dist/: the bin, the pages with their precompressed assets, the bundled exporters and the migrations.
import { chmodSync, cpSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { build } from 'vite'
import manifest from '../package.json'
import { buildExporter } from './build-exporter.ts'
import { buildWeb } from './build-web.ts'

rmSync('dist', { recursive: true, force: true })
await buildWeb('dist/web')
await buildExporter('langfuse-exporter')
await buildExporter('otlp-exporter')
cpSync('db/migrations', 'dist/migrations', { recursive: true, filter: (path) => !path.endsWith('_snapshot.json') })
// The bin is built last, because its modification time tells whether the build is whole and current.
await build({
  configFile: false,
  logLevel: 'warn',
  // devDependencies are bundled: one small file loads faster than a package of many.
  ssr: { noExternal: true, external: Object.keys(manifest.dependencies) },
  resolve: {
    mainFields: ['module', 'main'],
    // For Node, yaml has only CommonJS, which every command would have to run whole.
    alias: { yaml: resolve('node_modules/yaml/browser/index.js') },
  },
  build: {
    ssr: 'cli/planhouse.ts',
    target: 'node20.19',
    emptyOutDir: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { output: { chunkFileNames: 'chunks/[name]-[hash].js' } },
  },
})
chmodSync('dist/planhouse.js', 0o755)
