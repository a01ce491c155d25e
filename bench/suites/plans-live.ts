import { EventEmitter, once } from 'node:events'
import { get } from 'node:http'
import { type BenchSpace, call, createSpace, newComment, send } from '../plans/spaces.ts'
import { atEnd } from '../support/cleanup.ts'
import { median, percentile, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { residentMegabytes, startServer, urlOf } from '../support/server.ts'

/** Comments go to one server, and the streams are on another that shares its database. */
export async function run(): Promise<Row[]> {
  const writer = await startServer()
  const shared = { PLANHOUSE_SIDECAR_KEY_FILE: `${writer.home}/sidecar-key.json` }
  const reader = await startServer({ ...shared, DATABASE_URL: await writer.withSql(async (sql) => urlOf(sql)) })
  const [quiet, crowded] = [await createSpace(writer.url), await createSpace(writer.url)]

  /** From sending a comment until every stream has heard of it and `then` is done. */
  const delays = (space: BenchSpace, streams: EventEmitter[], then?: (version: number) => unknown): Promise<number[]> =>
    repeat(50, async () => {
      const heard = Promise.all(streams.map((stream) => once(stream, 'version')))
      const posted = send(writer.url, call(space, '/comments', newComment()))
      const delay = await time(async () => {
        const versions = await heard
        await then?.(versions[0]?.[0])
      })
      await posted
      return delay
    })

  const crowd = await repeat(1999, () => openStream(reader.url, crowded))
  const fetchChange = (version: number): unknown => send(reader.url, call(quiet, `/changes?since=${version - 1}`))
  const single = await delays(quiet, [await openStream(reader.url, quiet)], fetchChange)
  const all = await delays(crowded, [...crowd, await openStream(reader.url, crowded)])
  const row = (work: string, value: number): Row => ({ work, result: { value, unit: 'ms' }, target: { atMost: 200 } })
  return [
    row('A comment is read through another replica, median', median(single)),
    row('The same, worst of 50', percentile(single, 100)),
    row('A comment reaches all of 2,000 streams on another replica, median', median(all)),
    row('The same, worst of 50', percentile(all, 100)),
    { work: 'Server with 2,000 streams, resident', result: { value: await residentMegabytes(reader.pid), unit: 'MB' } },
  ]
}

/** Emits each version that is new, so that a heartbeat cannot pass for a comment. */
async function openStream(url: string, { path, capability }: BenchSpace): Promise<EventEmitter> {
  const versions = new EventEmitter()
  let newest = 0
  const request = get(`${url}${path}/events`, { headers: { authorization: `Bearer ${capability}` } }, (response) => {
    if (response.statusCode !== 200) versions.emit('error', new Error(`A stream got ${response.statusCode}`))
    response.on('data', (event) => {
      const version = Number(/(\d+)\s*$/.exec(String(event))?.[1])
      if (version <= newest) return
      newest = version
      versions.emit('version', version)
    })
  })
  atEnd(() => request.destroy())
  await once(versions, 'version')
  return versions
}
