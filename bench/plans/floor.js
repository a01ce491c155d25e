// The yardstick: a bare node:http server. `node floor.js PORT BYTES` answers every request with that many bytes.
import { createServer } from 'node:http'

const [port, bytes] = process.argv.slice(2).map(Number)
const body = Buffer.alloc(bytes ?? 0, 'x')

createServer((request, response) => {
  const answer = () =>
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': bytes }).end(body)
  if (request.method === 'POST') request.resume().on('end', answer)
  else answer()
}).listen(port, '127.0.0.1', () => console.log('Listening'))
