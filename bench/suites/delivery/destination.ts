import { randomUUID } from 'node:crypto'
import type { Sql } from '../../../db/connection.ts'
import { approvalsBehind } from '../../../db/exporters/approvals.ts'
import { dueTimes } from '../../../db/exporters/outbox.ts'
import type { LangfuseDouble } from '../../../e2e/langfuse/double.ts'
import { queueSome } from '../../../exporters/outbox/queue.ts'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { runCommand } from '../../support/server.ts'
import type { Team } from '../usage/team.ts'

export interface Bench {
  team: Team
  sql: Sql
  langfuse: LangfuseDouble
}

/** Adds a destination to which every Project is approved, with its history. */
export async function addDestination(
  { team, sql, langfuse }: Bench,
  exporter: string,
  { project = langfuse.project, url = langfuse.url } = {},
) {
  const name = randomUUID()
  const isLangfuse = exporter === 'langfuse'
  const args = ['destinations', 'add', name, '--exporter', exporter, '--endpoint', url, '--local-endpoint']
  args.push('--external-project', isLangfuse ? project.id : name, '--all-projects', '--include-history', '--json')
  if (isLangfuse) args.push('--credential', 'publicKey=publicKey', '--credential', 'secretKey=secretKey')
  const { id } = JSON.parse(await runCommand(args, { ...team.server.env, ...project.credentials }))
  const [{ targetId }] = await sql<[{ targetId: number }]>`select target_id from destinations where id = ${id}`
  return {
    targetId,
    status: () => team.get<Destination>(`destinations/${id}`),
    revoke: () => runCommand(['destinations', 'revoke', name, '--yes'], team.server.env),
    async queue() {
      while (await queueSome(sql, id, new Date()));
    },
    /** Only what is stored from here on goes. */
    skipHistory: () =>
      sql`update export_approvals set queued_through_block = (select max(id) from usage_blocks) where destination_id = ${id}`,
    async isDrained() {
      if ((await approvalsBehind(sql, id)).length > 0) return false
      return !(await dueTimes(sql, targetId, ['pending', 'sending'])).some(Number.isFinite)
    },
  }
}
