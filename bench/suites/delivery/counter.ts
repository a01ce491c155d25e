import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { atEnd } from '../../support/cleanup.ts'

/** What each span has once: a key of OTLP's JSON, or one of the OTLP exporter's attributes. */
const marks = { json: '"spanId"', protobuf: 'planhouse.project_ref' }

/** A receiver that only counts spans. It answers JSON as Langfuse does for this project, and protobuf as OTLP asks. */
export async function startCounter(projectId: string): Promise<{ url: string; spans(): number }> {
  let spans = 0
  const server = createServer(async (request, response) => {
    const isProtobuf = request.headers['content-type'] === 'application/x-protobuf'
    const [body, mark] = [await buffer(request), isProtobuf ? marks.protobuf : marks.json]
    for (let at = body.indexOf(mark); at >= 0; at = body.indexOf(mark, at + 1)) spans++
    const data = request.url?.endsWith('/projects') ? [{ id: projectId, name: 'Counter' }] : []
    response.end(isProtobuf ? '' : JSON.stringify({ name: 'otel-ingestion-job', data }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => void server.close())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, spans: () => spans }
}
