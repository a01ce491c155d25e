import { readdir, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import type { Sql } from '../../db/connection.ts'
import { bundledSource, savePackage } from '../../db/exporters/packages.ts'
import { makeArchive, readFiles } from './archive.ts'
import { readDeclaration } from './declaration.ts'

/** Each `…-exporter` folder of the build is a compiled package that is part of Planhouse, and is approved with it. */
export async function approveBundled(sql: Sql, buildFolder: string, now: Date): Promise<void> {
  for (const name of (await readdir(buildFolder)).filter((it) => it.endsWith('-exporter'))) {
    const root = await realpath(join(buildFolder, name))
    const { entry, ...declared } = await readDeclaration(root)
    const archive = makeArchive({ entry, files: await readFiles(root) })
    await savePackage(sql, { ...declared, ...archive, source: bundledSource }, now)
  }
}
