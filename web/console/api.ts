import * as v from 'valibot'
import type { ExportsApi } from '../../protocol/exporters/console.ts'
import type { NoticesApi } from '../../protocol/notices/console.ts'
import { readReply } from '../../protocol/plans/client.ts'
import type { ConsoleApi } from '../../protocol/team/console.ts'
import type { OversightApi } from '../../protocol/team/spaces.ts'
import { send } from '../ui/transport.ts'

type Api = ConsoleApi & ExportsApi & OversightApi & NoticesApi
type Route = keyof Api

interface Details<R extends Route> {
  id?: string
  query?: Record<string, string | string[] | undefined>
  body?: Api[R]['body']
}

/** Fired on `window` when the server no longer knows this browser. */
export const signedOutEvent = 'planhouse:signed-out'

export async function call<R extends Route>(route: R, details: Details<R> = {}): Promise<Api[R]['reply']> {
  const [method, path = ''] = route.replace(':id', encodeURIComponent(details.id ?? '')).split(' ')
  // Relative to the page, so that it works under any path prefix.
  const url = new URL(`api/console${path}`, location.href)
  for (const [name, values] of Object.entries(details.query ?? {})) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value)
  }
  const headers = { 'content-type': 'application/json' }
  const response = await send(
    url.href,
    method === 'GET' ? {} : { method, headers, body: JSON.stringify(details.body ?? {}) },
  )
  if (response.status === 401 && route !== 'POST /sign-in' && !route.includes('/provider'))
    dispatchEvent(new Event(signedOutEvent))
  // The server that built this page also made the reply, so its shape needs no second check.
  return readReply(location.origin, response, v.custom<Api[R]['reply']>(Boolean)).catch(spellOutField)
}

/** The API names a field that it refuses as its JSON does, such as "personName". A form shows "Person name". */
function spellOutField(error: Error): never {
  error.message = error.message.replace(/^"(?:\w+\.)*([a-z])(\w*)"/, (_, initial: string, rest: string) => {
    return initial.toUpperCase() + rest.replace(/[A-Z]/g, ' $&').toLowerCase()
  })
  throw error
}
