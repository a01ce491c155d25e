import { randomUUID } from 'node:crypto'
import { csrfHeader, deviceHeader } from '../../../protocol/team/headers.ts'
import { newSpace, share } from '../../api/support/requests.ts'
import { tokenOf } from '../../usage/team.ts'

export const metricsToken = randomUUID()
export const tokenIn = ({ headers }) => headers.cookie.split('=')[1]

/** A Plan on the server, a credential that each kind of route admits, and a way to call a route of the table. */
export async function callersOf({ url, owner }, { deviceToken, doctorPass }) {
  const plan = await share({ url })
  const credentials = {
    nothing: undefined,
    'read-only link': (await plan.maintainer.invite('readonly')).capability,
    'reviewer link': plan.reviewer.capability,
    'maintainer link': plan.maintainer.capability,
    device: deviceToken,
    invite: tokenOf(await owner.post('/links/invite')),
    'sign-in link': tokenOf(await owner.post('/links/login', { role: 'owner' })),
    owner: tokenIn(owner),
    'metrics token': metricsToken,
    'doctor pass': doctorPass,
  }
  const [cookieName] = owner.headers.cookie.split('=')

  /** The credential goes wherever any route looks for one. No id names anything, so little is changed. */
  async function callRoute({ method, path }, credential, extraHeaders) {
    const filled = path.replace(':spaceId', plan.space.spaceId).replace(':revision', '1').replace(/:\w+/, randomUUID())
    const given = credential ?? ''
    const body = {
      ...newSpace(),
      token: given,
      invite: given,
      deviceName: 'laptop',
      personName: 'Ben',
      spaces: [{ spaceId: plan.space.spaceId, capability: given || 'x' }],
    }
    const leaving = new AbortController()
    const response = await fetch(`${url}${filled}${path.includes('/doctor/') ? `?pass=${given}` : ''}`, {
      method,
      headers: {
        [csrfHeader]: '1',
        'idempotency-key': randomUUID(),
        ...(credential && {
          authorization: `Bearer ${credential}`,
          cookie: `${cookieName}=${credential}`,
          [deviceHeader]: credential,
        }),
        ...extraHeaders,
      },
      body: method === 'POST' ? JSON.stringify(body) : undefined,
      signal: leaving.signal,
    })
    // A stream has no end to wait for.
    if (response.headers.get('content-type') === 'text/event-stream') leaving.abort()
    else await response.arrayBuffer()
    return response
  }
  return { plan, credentials, callRoute }
}
