import type { IncomingMessage } from 'node:http'
import { LRUCache } from 'lru-cache'
import { Refusal } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import { callerOf } from '../http/callers.ts'
import { clientAddress, isWithin } from '../http/networks.ts'
import type { Policy } from '../policy.ts'
import { isFromDevice } from '../team/device-access.ts'

/** Creating needs no capability, so it is limited by where the request comes from. */
export async function checkCreation(context: Context, request: IncomingMessage): Promise<void> {
  const policy = context.policy()
  // Any web page can make a browser on a private network post a form. It cannot send JSON without our consent.
  if (request.headers.origin && !request.headers['content-type']?.toLowerCase().startsWith('application/json')) {
    throw new Refusal('creation_refused', 'From a browser, a space is created with Content-Type: application/json.')
  }
  const address = clientAddress(request, policy.trustedProxies)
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

/** Counts each caller's writes in the minute since its first. */
export class WriteRate {
  readonly #windows = new LRUCache<string, { endsAt: number; writes: number }>({ max: 50_000 })

  check(request: IncomingMessage, policy: Policy, now: number): void {
    const caller = callerOf(clientAddress(request, policy.trustedProxies))
    let window = this.#windows.get(caller)
    if (!window || window.endsAt <= now) {
      window = { endsAt: now + minute, writes: 0 }
      this.#windows.set(caller, window)
    }
    if (++window.writes <= policy.writesPerMinute) return
    const seconds = Math.ceil((window.endsAt - now) / 1000)
    throw new Refusal(
      'rate_limited',
      `${caller} has reached the limit of ${policy.writesPerMinute} writes a minute. ` +
        `Wait ${seconds} s, or ask the owner to raise PLANHOUSE_WRITES_PER_MINUTE.`,
      seconds,
    )
  }
}
