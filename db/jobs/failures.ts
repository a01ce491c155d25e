import { eq } from 'drizzle-orm'
import type { JobFailure } from '../../protocol/notices/console.ts'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Dated } from '../rows.ts'
import { jobFailures } from '../schema/notices.ts'

export function listJobFailures(sql: Queryable): Promise<Dated<JobFailure>[]> {
  return orm(sql).select().from(jobFailures).orderBy(jobFailures.name)
}

/** A job that fails again keeps the time of its first failure. */
export async function saveJobFailure(sql: Queryable, failure: Dated<JobFailure>): Promise<void> {
  await orm(sql)
    .insert(jobFailures)
    .values(failure)
    .onConflictDoUpdate({ target: jobFailures.name, set: { cause: failure.cause } })
}

export async function deleteJobFailure(sql: Queryable, name: string): Promise<void> {
  await orm(sql).delete(jobFailures).where(eq(jobFailures.name, name))
}
