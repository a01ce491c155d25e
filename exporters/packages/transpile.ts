import { resolve } from 'node:path'
import { type BuildFailure, build, stop } from 'esbuild'
import { Failure } from '../../protocol/errors.ts'
import { isInside } from './archive.ts'
import type { Fetched } from './sources.ts'

// Dependencies in CommonJS expect these names.
const commonJsNames = `import { createRequire as __createRequire } from 'node:module';
Object.assign(globalThis, { require: __createRequire(import.meta.url), __dirname: import.meta.dirname, __filename: import.meta.filename });`

/**
 * Compiles the entry and all that it imports into one module for Node, without running any of it. Packages are written
 * for Bun, which takes TypeScript and imports without extensions, and a sandboxed process cannot start a compiler.
 */
export async function transpile({ root, boundary }: Fetched, entry: string): Promise<string> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [resolve(root, entry)],
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    banner: { js: commonJsNames },
    write: false,
    metafile: true,
    logLevel: 'silent',
  })
    .catch(({ errors: [first] }: BuildFailure) => {
      const place = first?.location ? `${first.location.file}:${first.location.line}: ` : ''
      throw new Failure('bad_package', `The package does not compile. ${place}${first?.text}`)
    })
    .finally(stop)
  const outside = Object.keys(metafile.inputs).find((path) => !isInside(boundary, resolve(root, path)))
  if (outside) throw new Failure('bad_package', `The package imports ${outside}, which is outside it.`)
  return outputFiles[0]?.text ?? ''
}
