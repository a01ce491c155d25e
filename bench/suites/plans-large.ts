import { randomUUID } from 'node:crypto'
import { rateBesideFloor, startFloor } from '../plans/load.ts'
import { insertSpaces } from '../plans/many-spaces.ts'
import { type Call, call, ciphertext, createSpace, newComment, send } from '../plans/spaces.ts'
import { median, medianTime, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { residentMegabytes, startServer } from '../support/server.ts'

const runs = 9
// Encryption adds a third.
const largePlanBytes = 2_666_667

export async function run(): Promise<Row[]> {
  return [...(await largeSpaces()), ...(await manySpaces())]
}

/** One request at a time. Each read follows a write, so none comes from the cache. */
async function largeSpaces(): Promise<Row[]> {
  const { url } = await startServer()
  const row = async (work: string, prepare: (run: number) => Promise<Call>): Promise<Row> => {
    const first = await prepare(0)
    const floorUrl = await startFloor((await send(url, first)).byteLength)
    const times = await repeat(runs, async (run) => {
      const next = await prepare(run + 1)
      return time(() => send(url, next))
    })
    const yardstick = { name: 'Bare node:http', value: await medianTime(runs, () => send(floorUrl, first)) }
    return { work, result: { value: median(times), unit: 'ms' }, yardstick }
  }
  const [plan, busy] = [await createSpace(url), await createSpace(url, { comments: 5000 })]
  const push = call(plan, '/revisions', { payloadCiphertext: ciphertext(largePlanBytes) })
  const comment = (): Call => call(busy, '/comments', { ...newComment(), requestId: randomUUID() })
  const afterComment = (path: string) => (): Promise<Call> => send(url, comment()).then(() => call(busy, path))
  return [
    await row('Push a 2 MB Plan', async () => push),
    await row('Get a 2 MB Plan, uncached', async (run) => call(plan, `/revisions/${run + 2}`)),
    await row('List 5,000 comments, uncached', afterComment('/revisions/1/comments')),
    await row('Add a comment to 5,000', async () => comment()),
    await row('Get the one change among 5,000 comments', async () => {
      const { version } = JSON.parse(String(await send(url, call(busy, `/changes?since=${'9'.repeat(15)}`))))
      return afterComment(`/changes?since=${version}`)()
    }),
  ]
}

async function manySpaces(): Promise<Row[]> {
  const first = await startServer()
  const spaces = await first.withSql((sql) => insertSpaces(sql, 100_000))
  await first.stop()
  const start = performance.now()
  const { url, pid } = await startServer(first.env)
  const restartMs = performance.now() - start
  const comments = spaces.map((space) => call(space, '/revisions/1/comments', newComment()))
  return [
    { work: 'Restart with 100,000 spaces', result: { value: restartMs, unit: 'ms' }, target: { atMost: 2000 } },
    { work: 'Get each of 100,000 spaces in turn', ...(await rateBesideFloor(url, spaces)) },
    { work: 'Comment on each of 100,000 spaces in turn', ...(await rateBesideFloor(url, comments)) },
    { work: 'Server after that load, resident', result: { value: await residentMegabytes(pid), unit: 'MB' } },
  ]
}
