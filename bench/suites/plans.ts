import { randomSecret } from '../../protocol/encryption.ts'
import { rateBesideFloor } from '../plans/load.ts'
import { call, createSpace, newComment } from '../plans/spaces.ts'
import { repeat } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { startServer } from '../support/server.ts'

/** wrk, with 32 connections, over 40 spaces. */
export async function run(): Promise<Row[]> {
  return [...(await rates()), await withMetrics()]
}

async function withMetrics(): Promise<Row> {
  const { url } = await startServer({ PLANHOUSE_METRICS_TOKEN: randomSecret() })
  const spaces = await repeat(40, () => createSpace(url))
  return { work: 'Get a space, with `/metrics` on', ...(await rateBesideFloor(url, spaces)), target: { atLeast: 0.3 } }
}

async function rates(): Promise<Row[]> {
  const { url } = await startServer()
  const spaces = await repeat(40, () => createSpace(url, { comments: 50 }))
  const row = async (work: string, atLeast: number, path: string, body?: () => object): Promise<Row> => {
    const calls = spaces.map((space) => call(space, path, body?.()))
    return { work, ...(await rateBesideFloor(url, calls)), target: { atLeast } }
  }
  return [
    await row('Get a space', 0.45, ''),
    await row('Get a 20 kB revision', 0.45, '/revisions/1'),
    await row('List 50 comments', 0.45, '/revisions/1/comments'),
    await row('Add a comment', 0.12, '/revisions/1/comments', newComment),
  ]
}
