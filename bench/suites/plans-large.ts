import { randomUUID } from 'node:crypto'
import type { Sql } from '../../db/connection.ts'
import { rateBesideFloor, startFloor } from '../plans/load.ts'
import { type BenchSpace, type Call, call, ciphertext, createSpace, newComment, send } from '../plans/spaces.ts'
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
      const { version } = JSON.parse(String(await send(url, call(busy, `/changes?since=${10 ** 14}`))))
      return afterComment(`/changes?since=${version}`)()
    }),
  ]
}

async function manySpaces(): Promise<Row[]> {
  const first = await startServer()
  const spaces = await first.withSql(insertSpaces)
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

/** In SQL, because over HTTP it would take longer than the measuring. A space's capability is its id. */
async function insertSpaces(sql: Sql): Promise<BenchSpace[]> {
  const rows = await sql<{ id: string }[]>`
    insert into spaces (id, plan_id, latest_revision, version, comment_count, stored_bytes, created_at, updated_at)
    select gen_random_uuid(), gen_random_uuid(), 1, 1, 0, 3000, now(), now() from generate_series(1, 100000)
    returning id`
  await sql`
    insert into revisions (space_id, revision, payload_ciphertext, created_at)
    select id, 1, ${ciphertext(1000)}, created_at from spaces`
  await sql`
    insert into links (id, space_id, scope, capability_hash, created_at)
    select gen_random_uuid(), id, scope,
      'sha256:' || translate(encode(sha256((id::text || suffix)::bytea), 'base64'), '+/=', '-_'), created_at
    from spaces, (values ('maintainer', ''), ('reviewer', '-')) as link (scope, suffix)`
  return rows
    .map(({ id }) => ({ path: `/api/spaces/${id}`, capability: id }))
    .sort((a, b) => (a.path < b.path ? -1 : 1))
}
