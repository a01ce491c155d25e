// Runs in a container: the tests' stand-in for Langfuse on port 3000, and its controls on port 3001.
import { createServer as createHttpServer } from 'node:http'
import { connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'
import { startLangfuse } from '../../e2e/langfuse/double.ts'

export interface LangfuseState {
  id: string
  credentials: { publicKey: string; secretKey: string }
  spanIds: string[]
  tokens: number
}

const { project, url } = await startLangfuse({ lagMs: 0 })
// The stand-in listens on loopback only.
const door = createServer((socket) =>
  pipeline(socket, connect(Number(new URL(url).port), '127.0.0.1'), socket, () => {}),
)

createHttpServer((request, response) => {
  if (request.url === '/open') door.listen(3000)
  const { id, credentials, spans, tokens } = project
  response.end(
    JSON.stringify({ id, credentials, spanIds: spans.map((span) => span.id), tokens } satisfies LangfuseState),
  )
}).listen(3001)
