import { randomUUID } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import * as v from 'valibot'
import { isPassHeld } from '../../db/monitoring/pass.ts'
import { Refusal } from '../../protocol/errors.ts'
import { type Echo, probedHeaders, probeStreamMs } from '../../protocol/team/probes.ts'
import type { Context } from '../context.ts'
import { readBody } from '../http/body.ts'
import { clientAddress, isWithin } from '../http/networks.ts'
import { jsonReply } from '../http/replies.ts'
import type { Endpoint } from '../http/route.ts'
import { streamHeaders } from '../plans/watchers.ts'
import type { Policy } from '../policy.ts'

/** The pass is in the query, because a proxy that drops headers is among the things to find. */
export function probeRoutes({ sql, policy }: Context, publicUrl: string): Endpoint[] {
  const probe = (method: Endpoint['method'], name: string, answer: Endpoint['handle']): Endpoint => ({
    method,
    path: `/api/doctor/${name}`,
    async handle(c) {
      const pass = c.req.query('pass')
      if (pass && (await isPassHeld(sql, pass))) return answer(c)
      throw new Refusal('unauthorized', 'This route answers only a running "planhouse doctor" of this installation.')
    },
  })
  return [
    probe('GET', 'echo', (c) => jsonReply(200, echoOf(c.env.incoming, policy(), publicUrl))),
    probe('GET', 'stream', ({ env: { outgoing } }) => {
      outgoing.writeHead(200, streamHeaders).write('data: 1\n\n')
      const ending = setTimeout(() => outgoing.end(), probeStreamMs).unref()
      outgoing.on('close', () => clearTimeout(ending))
      return RESPONSE_ALREADY_SENT
    }),
    probe('POST', 'body', async (c) => {
      await readBody(c.env.incoming, v.unknown(), policy().maxRequestBytes)
      return jsonReply(200, { done: true })
    }),
  ]
}

function echoOf(request: IncomingMessage, policy: Policy, publicUrl: string): Echo {
  const { headers } = request
  const [peer, address] = [clientAddress(request, []), clientAddress(request)]
  return {
    nonce: randomUUID(),
    headers: Object.entries(probedHeaders).flatMap(([name, value]) => (headers[name]?.includes(value) ? [name] : [])),
    connection: headers.connection ?? null,
    forwardedFor: headers['x-forwarded-for']?.toString() ?? null,
    peer: peer?.toString() ?? null,
    isPeerTrusted: peer !== undefined && isWithin(peer, policy.trustedProxies),
    address: address?.toString() ?? null,
    mayCreate: address !== undefined && isWithin(address, policy.createFrom),
    publicUrl,
    maxRequestBytes: policy.maxRequestBytes,
    maxTotalBytes: policy.maxTotalBytes,
  }
}
