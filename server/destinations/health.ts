import { listDestinations } from '../../db/exporters/destinations.ts'
import { readBacklogs } from '../../db/monitoring/readings.ts'
import type { Destination } from '../../protocol/exporters/console.ts'
import type { Store } from '../context.ts'
import { conditionOf } from './counts.ts'

export interface DestinationHealth extends Pick<Destination, 'name' | 'condition' | 'problem'> {
  items: number
  waitedMs: number
  projectsBehind: number
}

/** Unlike `statusOf` this counts only the queued backlog, so every scrape of the metrics can afford it. */
export async function destinationsHealth({ sql, now }: Store): Promise<DestinationHealth[]> {
  const backlogs = new Map((await readBacklogs(sql)).map((backlog) => [backlog.destinationId, backlog]))
  return (await listDestinations(sql)).map((destination) => {
    const { items = 0, projectsBehind = 0, oldestAt } = backlogs.get(destination.id) ?? {}
    const waitedMs = oldestAt ? Math.max(0, +now() - +oldestAt) : 0
    return { name: destination.name, ...conditionOf(destination, items), items, waitedMs, projectsBehind }
  })
}
