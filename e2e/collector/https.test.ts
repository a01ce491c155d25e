import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import { createServer } from 'node:tls'
import { expect, test } from 'vitest'
import { selfSigned } from '../support/certificate.ts'
import { atEnd } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { givenTeam, withJournals } from './team.ts'

/** A proxy on loopback that ends TLS, with a certificate for the name `localhost` alone. */
async function httpsBefore(server) {
  const { key, cert } = selfSigned('DNS:localhost')
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
    pipeline(socket, connect(server.env.PLANHOUSE_PORT, '127.0.0.1'), socket, () => {}),
  ).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  atEnd(() => void proxy.close())
  return { url: `https://localhost:${proxy.address().port}`, cert }
}

test("a laptop sends over HTTPS once it trusts the server's certificate, and is told how to", async () => {
  const team = await givenTeam()
  const { url, cert } = await httpsBefore(team.server)
  const { url: invite } = await team.owner.json('invite', 'Ada', '--public-url', url)
  const refusal = async (laptop, link) => {
    const { code, stderr } = await laptop.run('connect', link)
    return code === 0 ? 'connected' : stderr
  }
  expect(await refusal(createLaptop(), invite)).toContain('NODE_EXTRA_CA_CERTS')

  const laptop = withJournals(createLaptop({ NODE_EXTRA_CA_CERTS: cert }))
  expect(await refusal(laptop, invite.replace('localhost', '127.0.0.1'))).toContain('certificate is for another name')
  expect(await refusal(laptop, invite.replace(url, team.server.url.replace('http', 'https')))).toContain(
    'not speak HTTPS',
  )
  expect(await refusal(laptop, invite)).toBe('connected')
  laptop.journalWith(1234)
  await laptop.json('collect', '--once', '--all')
  expect(await team.tokens()).toBe(1234)
})
