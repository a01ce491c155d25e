import { mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { ExporterPackage } from '../../db/exporters/packages.ts'
import { makeArchive, readFiles } from './archive.ts'
import { readDeclaration } from './declaration.ts'
import { fetchPackage } from './sources.ts'
import { transpile } from './transpile.ts'

/** Fetches, checks and compiles a package. What this returns is all that will ever run of it. */
export async function preparePackage(given: string): Promise<ExporterPackage> {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'planhouse-install-')))
  try {
    const fetched = await fetchPackage(given, scratch)
    const { entry, ...declared } = await readDeclaration(fetched.root)
    const files = await readFiles(fetched.root)
    // The compiled file lies beside the entry, so that paths from `import.meta.url` still lead to the package's files.
    const compiled = `${entry}.planhouse.mjs`
    files.push([compiled, Buffer.from(await transpile(fetched, entry)).toString('base64')])
    return { ...declared, source: fetched.source, ...makeArchive({ entry: compiled, files }) }
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}
