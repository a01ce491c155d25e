// Runs the schedules and sends the notices, on graphile-worker. However many servers there are, one takes each job.
import { setTimeout as sleep } from 'node:timers/promises'
import type { AddJobFunction, Runner, TaskList } from 'graphile-worker'
import { isOutage } from '../../db/connection.ts'
import { clearAbandonedJobs } from '../../db/jobs/abandoned.ts'
import { openJobPool } from '../../db/jobs/pool.ts'
import { listPendingNotices, whenWoken } from '../../db/notices/notices.ts'
import type { Database } from '../../db/open.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import { addDueNotices } from '../notices/due.ts'
import { sendNotice } from '../notices/send.ts'
import { hourlyChores, runChore } from './chores.ts'

export interface JobQueue {
  /** Runs the hourly chores now. */
  runChores(): void
  /** Looks for due notices soon. Calls in quick succession are one. */
  expectNotices(): void
  stop(): Promise<void>
}

const crontab = '0 * * * * chores ?max=1\n* * * * * find_notices ?max=1'
// The queue waits e^n seconds after the nth failure, so it tries a notice for about 16 hours.
const sendAttempts = 12
// One try takes at most 75 seconds: the webhook's time to answer, and then its Retry-After.
const sendAbandonedAfterSeconds = 180
const gatherUploadsMs = 15_000
// Requests that have waited for a restart or an outage are served before the queue loads and starts.
const startAfterMs = 3000
const stopWithinMs = 2000

export function startJobQueue(context: Context, database: Database, publicUrl: string): JobQueue {
  const stopping = new AbortController()
  const { signal } = stopping
  const pool = openJobPool(database.address, signal)
  let runner: Runner | undefined
  let schema = ''
  let gathering: NodeJS.Timeout | undefined

  const requestedEarly = new Set<string>()

  function request(task: string): void {
    // The schedule makes up for a request that is lost because the database is away.
    if (runner) runner.addJob(task, {}, { jobKey: task, maxAttempts: 1 }).catch(() => {})
    else requestedEarly.add(task)
  }

  async function chores(): Promise<void> {
    for (const [name, chore] of hourlyChores(context, database, signal)) await runChore(context, name, chore, signal)
    request('find_notices')
  }

  async function findNotices(addJob: AddJobFunction): Promise<void> {
    await runChore(context, 'look for notices to send', () => addDueNotices(context, publicUrl), signal)
    await clearAbandonedJobs(context.sql, schema, 'send_notice', sendAbandonedAfterSeconds)
    for (const { id, channelId } of await listPendingNotices(context.sql)) {
      // A channel gets one notice at a time, so that a webhook which hangs holds up no other.
      await addJob(
        'send_notice',
        { id },
        { queueName: channelId, jobKey: id, jobKeyMode: 'unsafe_dedupe', maxAttempts: sendAttempts },
      )
    }
  }

  const taskList: TaskList = {
    chores,
    find_notices: (_, { addJob }) => findNotices(addJob).catch(reportFailure),
    send_notice: (payload, { job }) =>
      sendNotice(context, (payload as { id: string }).id, { isLastTry: job.attempts >= job.max_attempts, signal }),
  }

  function reportFailure(error: unknown): void {
    if (!signal.aborted && !isOutage(error)) context.log.warn({ cause: messageOf(error) }, 'The job queue failed')
  }

  async function runUntilItEnds(): Promise<void> {
    const { Logger, run } = await import('graphile-worker')
    schema = await pool.prepareSchema()
    runner = await run({
      pgPool: pool.pgPool,
      schema,
      taskList,
      crontab,
      concurrency: 3,
      pollInterval: 1000,
      noHandleSignals: true,
      logger: new Logger(() => (level, message) => level !== 'debug' && context.log.debug({}, message)),
    })
    if (signal.aborted) await runner.stop()
    else for (const task of requestedEarly) request(task)
    requestedEarly.clear()
    await runner.promise
  }

  // The first run does not wait for the queue, because it finishes what a crash broke off.
  const firstChores = chores()

  // The runner ends when the database is away for long, so it is started again.
  const running = (async () => {
    await whenWoken(context.sql, () => request('find_notices')).catch(reportFailure)
    while (await sleep(startAfterMs, true, { signal }).catch(() => false)) {
      await runUntilItEnds().catch(reportFailure)
      runner = undefined
    }
  })()

  return {
    runChores: () => request('chores'),
    expectNotices() {
      gathering ??= setTimeout(() => {
        gathering = undefined
        request('find_notices')
      }, gatherUploadsMs).unref()
    },
    async stop() {
      stopping.abort()
      clearTimeout(gathering)
      runner?.stop().catch(() => {})
      await Promise.race([Promise.all([firstChores, running]), sleep(stopWithinMs, undefined, { ref: false })])
      await pool.close()
    },
  }
}
