import { once } from 'node:events'
import { createConnection, createServer } from 'node:net'
import { expect } from 'vitest'
import { connect } from '../../../db/connection.ts'
import { atEnd } from '../../support/cleanup.ts'

/** A TCP relay that can record, refuse, or go silent without closing. */
export async function relay(target) {
  const sockets = new Set()
  const state = { mode: 'open', sent: '' }
  const server = createServer((near) => {
    if (state.mode === 'cut') return near.destroy()
    const far = createConnection(target)
    near.on('data', (bytes) => {
      state.sent += bytes.toString('latin1')
    })
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from)
      from.on('data', (bytes) => state.mode === 'open' && to.write(bytes))
      from.on('close', () => state.mode !== 'silent' && to.end()).on('error', () => {})
    }
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const dropAll = () => {
    for (const socket of sockets) socket.destroy()
  }
  atEnd(() => {
    server.close()
    dropAll()
  })
  return {
    port: server.address().port,
    sent: () => state.sent,
    /** "open", "cut" or "silent". */
    set(mode) {
      state.mode = mode
      if (mode !== 'silent') dropAll()
    },
  }
}

/** A relay in front of a database, and the URL that leads through it. */
export async function relayDatabase(databaseUrl) {
  const { path, host, port } = connect(databaseUrl).options
  const wire = await relay(path ? { path } : { host: host[0], port: port[0] })
  const url = new URL(databaseUrl)
  url.host = `127.0.0.1:${wire.port}`
  url.searchParams.delete('host')
  return { ...wire, url: url.href }
}

/** A connection to a server on which a test writes HTTP by hand. */
export async function rawConnection(server) {
  const socket = createConnection({ host: '127.0.0.1', port: Number(new URL(server.url).port) })
  await once(socket, 'connect')
  let received = ''
  socket
    .on('error', () => {})
    .on('data', (bytes) => {
      received += bytes
    })
  atEnd(() => socket.destroy())
  return { socket, write: (text) => socket.write(text), received: () => received }
}

/** A POST whose head the server has taken, and whose body is yet to come. */
export async function startPost(server, { url, capability }, path, body) {
  const connection = await rawConnection(server)
  const text = JSON.stringify(body)
  connection.write(
    `POST ${new URL(url).pathname}${path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${capability}\r\n` +
      `Content-Length: ${text.length}\r\nExpect: 100-continue\r\n\r\n`,
  )
  await expect.poll(connection.received).toContain('100 Continue')
  /** Sends the body, and resolves to the status. */
  return async () => {
    connection.write(text)
    const status = () => /HTTP\/1.1 ([2-5]\d\d)/.exec(connection.received())?.[1]
    await expect.poll(status).toBeDefined()
    return Number(status())
  }
}

/** A test's own connection to a database. */
export function sqlOn(databaseUrl) {
  const sql = connect(databaseUrl, { query_timeout: 0 })
  atEnd(() => sql.end({ timeout: 0 }))
  return sql
}
