import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { atEnd } from '../support/cleanup.ts'

/**
 * A stand-in for a chat's webhook. It answers with each of `statuses` in turn, or not at all for 'hang', and then takes
 * every message.
 */
export async function startReceiver(...statuses) {
  const receiver = { tries: 0, messages: [], hung: [] }
  const server = createServer(async (request, response) => {
    const [body, status] = [await text(request), statuses[receiver.tries++] ?? 200]
    receiver.beforeAnswering?.()
    if (status === 'hang') return void receiver.hung.push({ headers: request.headers, response })
    if (status === 200) receiver.messages.push({ body, headers: request.headers, ...JSON.parse(body) })
    response.writeHead(status, { location: '/elsewhere' }).end('ok')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => server.close().closeAllConnections())
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${server.address().port}/hooks/secret-path`,
    texts: () => receiver.messages.map(({ text }) => text.split('\n')[0]),
  })
}
