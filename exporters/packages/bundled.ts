import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import type { Sql } from '../../db/connection.ts'
import { approvePackage, bundledSource } from '../../db/exporters/packages.ts'
import { makeArchive, readFiles } from './archive.ts'
import { readDeclaration } from './declaration.ts'

/** The Langfuse exporter is part of Planhouse, and approved with it. It is built already. */
export async function approveBundled(sql: Sql, buildFolder: string, now: Date): Promise<void> {
  const root = await realpath(join(buildFolder, 'langfuse-exporter'))
  const { entry, ...declared } = await readDeclaration(root)
  const archive = makeArchive({ entry, files: await readFiles(root) })
  await approvePackage(sql, { ...declared, ...archive, source: bundledSource }, now)
}
