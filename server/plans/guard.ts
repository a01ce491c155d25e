// The limits on a write that do not depend on its space: who may create, how often, and how much at once.
import type { IncomingMessage } from 'node:http'
import { LRUCache } from 'lru-cache'
import type { GenericSchema } from 'valibot'
import { Refusal } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import { readBody } from '../http/body.ts'
import { callerOf } from '../http/callers.ts'
import { clientAddress, isWithin } from '../http/networks.ts'
import { isFromDevice } from '../team/device-access.ts'

/** Creating needs no capability, so it is limited by where the request comes from. */
export async function checkCreation(context: Context, request: IncomingMessage): Promise<void> {
  const policy = context.policy()
  // Any web page can make a browser on a private network post a form. To send JSON it would need CORS headers.
  if (request.headers.origin && !request.headers['content-type']?.toLowerCase().startsWith('application/json')) {
    throw new Refusal('creation_refused', 'From a browser, a space is created with Content-Type: application/json.')
  }
  const address = clientAddress(request)
  if (policy.createFrom.includes('anywhere') || (address && isWithin(address, policy.createFrom))) return
  if (await isFromDevice(context, request)) return
  throw new Refusal(
    'creation_refused',
    `This server takes no new Plans from ${address ?? 'an address that X-Forwarded-For does not name'}. ` +
      'Share from the team\'s network, or from a laptop where "planhouse collect" has run today, ' +
      'or ask the owner to add the address to PLANHOUSE_CREATE_FROM.',
  )
}

const minute = 60_000

export type CountWrite = (request: IncomingMessage) => void

/** Counts each caller's writes in the minute since its first, and refuses those past the limit. */
export function createWriteCounter(context: Context): CountWrite {
  const windows = new LRUCache<string, { endsAt: number; writes: number }>({ max: 50_000 })
  return (request) => {
    const [{ writesPerMinute }, now] = [context.policy(), context.now().getTime()]
    const caller = callerOf(clientAddress(request))
    let window = windows.get(caller)
    if (!window || window.endsAt <= now) {
      window = { endsAt: now + minute, writes: 0 }
      windows.set(caller, window)
    }
    if (++window.writes <= writesPerMinute) return
    const seconds = Math.ceil((window.endsAt - now) / 1000)
    throw new Refusal(
      'rate_limited',
      `${caller} has reached the limit of ${writesPerMinute} writes a minute. ` +
        `Wait ${seconds} s, or ask the owner to raise PLANHOUSE_WRITES_PER_MINUTE.`,
      seconds,
    )
  }
}

export function readPlanBody<T>(
  context: Context,
  request: IncomingMessage,
  schema: GenericSchema<unknown, T>,
): Promise<T> {
  const advice = 'Encryption adds a third to a text. Shorten it, or ask the owner to raise PLANHOUSE_MAX_REQUEST_BYTES.'
  return readBody(request, schema, context.policy().maxRequestBytes, advice)
}
