import { once } from 'node:events'
import { brotliDecompressSync } from 'node:zlib'
import type { Transport } from '../../protocol/plans/client.ts'
import { unpackRows } from '../../protocol/usage/packed-rows.ts'
import { inert } from '../terminal.ts'

/** Prints each request in place of sending it, so that what is shown cannot differ from what would leave. */
export const printRequest: Transport = async (url, { body }) => {
  const request = JSON.parse(String(Buffer.isBuffer(body) ? brotliDecompressSync(body) : body))
  // Packed rows are unpacked, so that a person can read them.
  const shown = request.rows ? { ...request, layouts: undefined, rows: unpackRows(request) } : request
  const text = JSON.stringify({ post: url, body: shown }, null, process.stdout.isTTY ? 2 : undefined)
  if (!process.stdout.write(`${inert(text)}\n`)) await once(process.stdout, 'drain')
  // This reply fits both an upload and a status. It says that everything was stored, and that nothing has been lost.
  return Response.json({ throughLine: request.throughLine, added: 0, refused: 0, journals: [] })
}
