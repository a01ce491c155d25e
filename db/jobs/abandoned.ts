import type { Queryable } from '../connection.ts'

/**
 * Frees the jobs of each server that has held one of `task` for longer than `seconds`, and so must have died. The queue
 * itself would wait four hours. It also drops the jobs that have used up their tries, whose keys would bar new ones.
 */
export async function clearAbandonedJobs(sql: Queryable, schema: string, task: string, seconds: number): Promise<void> {
  await sql`
    select ${sql(schema)}.force_unlock_workers(array(
      select locked_by from ${sql(schema)}.jobs
      where task_identifier = ${task} and locked_at < now() - make_interval(secs => ${seconds})
    ))`
  await sql`
    select from ${sql(schema)}.complete_jobs(array(select id from ${sql(schema)}.jobs where attempts >= max_attempts))`
}
