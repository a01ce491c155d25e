import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { atEnd } from '../../support/cleanup.ts'

/** A receiver that answers as Langfuse does for this project, and only counts the spans that it is sent. */
export async function startCounter(projectId: string): Promise<{ url: string; spans(): number }> {
  let spans = 0
  const server = createServer(async (request, response) => {
    const body = await buffer(request)
    for (let at = body.indexOf('"spanId"'); at >= 0; at = body.indexOf('"spanId"', at + 1)) spans++
    const data = request.url?.endsWith('/projects') ? [{ id: projectId, name: 'Counter' }] : []
    response.end(JSON.stringify({ name: 'otel-ingestion-job', data }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => void server.close())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, spans: () => spans }
}
