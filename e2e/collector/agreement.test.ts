import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { expect, test } from 'vitest'
import { protocolHeader, protocols, requireKnownProtocol } from '../../protocol/usage/agreement.ts'
import { atEnd } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { givenTeam, withJournals } from './team.ts'

const team = await givenTeam()

/** A laptop behind a proxy that makes its collector seem to speak `wire.protocol`. Null leaves the header out. */
async function givenLaptop() {
  const wire = { protocol: undefined }
  const proxy = createServer((incoming, response) => {
    const { [protocolHeader]: own, ...others } = incoming.headers
    const headers = wire.protocol === null ? others : { ...others, [protocolHeader]: wire.protocol ?? own }
    const forward = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))
    incoming.pipe(request(team.server.url + incoming.url, { method: incoming.method, headers }, forward))
  }).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  atEnd(() => proxy.close().closeAllConnections())
  const { url } = await team.owner.json('invite')
  const invite = url.replace(team.server.url, `http://127.0.0.1:${proxy.address().port}`)
  return { ...withJournals(createLaptop()), wire, invite }
}

test.each([
  ['too old', protocols.oldest - 1],
  ['newer than the server', protocols.newest + 1],
])(
  'a collector that is %s says so with the line to run, and keeps its invite and its place',
  async (words, protocol) => {
    const laptop = await givenLaptop()
    const expectRefused = async (...args) => {
      laptop.wire.protocol = protocol
      const { code, stderr } = await laptop.run(...args)
      expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(`This collector is ${words}`) })
      expect(stderr).toContain(
        `npm install --global --ignore-scripts --allow-remote=root ${team.server.url}/planhouse.tgz\n`,
      )
      laptop.wire.protocol = undefined
    }
    await expectRefused('connect', laptop.invite)
    await laptop.json('connect', laptop.invite)
    const writer = laptop.journalWith(1)
    await laptop.json('collect', '--once', '--all')
    writer.append(writer.usage(2))
    await expectRefused('collect')
    expect((await laptop.json('collect', '--once')).projects).toMatchObject([{ rows: 1, added: 1 }])
  },
)

test('a collector that names no protocol speaks the first', async () => {
  const laptop = await givenLaptop()
  laptop.wire.protocol = null
  await laptop.json('connect', laptop.invite)
  laptop.journalWith(1)
  expect((await laptop.json('collect', '--once', '--all')).projects).toMatchObject([{ state: 'sent', refused: 0 }])
})

test('a line that would fetch code over plain HTTP comes with a warning', () => {
  expect(() => requireKnownProtocol('0', 'http://plans.example')).toThrow('could swap that package')
  expect(() => requireKnownProtocol('0', 'https://plans.example')).toThrow(/planhouse\.tgz$/)
})
