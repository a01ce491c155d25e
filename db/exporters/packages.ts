import type { InstalledExporter } from '../../protocol/exporters/console.ts'
import type { Queryable } from '../connection.ts'
import type { Dated } from '../rows.ts'
import { wakeSidecars } from './sidecar.ts'

export type ExporterPackage = Omit<InstalledExporter, 'approvedAt'> & { archive: Buffer }

export const bundledSource = 'bundled'

export async function listExporters(sql: Queryable): Promise<Dated<InstalledExporter>[]> {
  return sql`select id, version, source, digest, credentials, approved_at from exporters order by id`
}

/** It replaces the package of that id. A bundled one gives way to one that the owner has installed. */
export async function approvePackage(sql: Queryable, approved: ExporterPackage, now: Date): Promise<void> {
  const { id, version, source, digest, credentials, archive } = approved
  await sql`
    insert into exporters (id, version, source, digest, credentials, archive, approved_at)
    values (${id}, ${version}, ${source}, ${digest}, ${JSON.stringify(credentials)}::text::jsonb, ${archive}, ${now})
    on conflict (id) do update set
      version = excluded.version, source = excluded.source, digest = excluded.digest,
      credentials = excluded.credentials, archive = excluded.archive, approved_at = excluded.approved_at
    where excluded.source <> ${bundledSource}
      or exporters.source = ${bundledSource} and exporters.archive <> excluded.archive`
  await wakeSidecars(sql)
}

export async function findArchive(sql: Queryable, id: string, digest: string): Promise<Buffer | undefined> {
  const [row] = await sql<{ archive: Buffer }[]>`select archive from exporters where id = ${id} and digest = ${digest}`
  return row?.archive
}

export async function deleteExporter(sql: Queryable, id: string): Promise<void> {
  await sql`delete from exporters where id = ${id}`
  await wakeSidecars(sql)
}
