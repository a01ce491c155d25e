import { and, eq, getTableColumns, ne } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { exporters } from '../schema/exporters.ts'
import { wakeSidecars } from './sidecar.ts'

export type StoredPackage = typeof exporters.$inferSelect
export type ExporterPackage = Omit<StoredPackage, 'approvedAt' | 'canReadBack'>

export const bundledSource = 'bundled'

export function listExporters(sql: Queryable): Promise<Omit<StoredPackage, 'archive' | 'canReadBack'>[]> {
  const { archive, canReadBack, ...described } = getTableColumns(exporters)
  return orm(sql).select(described).from(exporters).orderBy(exporters.id)
}

export function listPackages(sql: Queryable): Promise<StoredPackage[]> {
  return orm(sql).select().from(exporters)
}

/** Replaces the package of that id, except that a bundled package replaces only another build of itself. */
export async function savePackage(sql: Queryable, approved: ExporterPackage, approvedAt: Date): Promise<void> {
  const stored = { ...approved, approvedAt, canReadBack: null }
  const isOtherBuild = and(eq(exporters.source, bundledSource), ne(exporters.archive, approved.archive))
  const setWhere = approved.source === bundledSource ? isOtherBuild : undefined
  await orm(sql).insert(exporters).values(stored).onConflictDoUpdate({ target: exporters.id, set: stored, setWhere })
  await wakeSidecars(sql)
}

const ofBuild = (id: string, digest: string) => and(eq(exporters.id, id), eq(exporters.digest, digest))

export async function findArchive(sql: Queryable, id: string, digest: string): Promise<Buffer | undefined> {
  return (await orm(sql).select().from(exporters).where(ofBuild(id, digest)))[0]?.archive
}

export async function setCanReadBack(sql: Queryable, id: string, digest: string, canReadBack: boolean): Promise<void> {
  await orm(sql).update(exporters).set({ canReadBack }).where(ofBuild(id, digest))
}

export async function deleteExporter(sql: Queryable, id: string): Promise<void> {
  await orm(sql).delete(exporters).where(eq(exporters.id, id))
  await wakeSidecars(sql)
}
