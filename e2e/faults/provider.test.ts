// An identity provider that takes a request and never finishes its reply.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, test } from 'vitest'
import { csrfHeader } from '../../protocol/team/headers.ts'
import { outcomeOf, request, share, times } from '../api/support/requests.ts'
import { atEnd } from '../support/cleanup.ts'
import { startTeam } from '../usage/team.ts'
import { eventually, patient, record, sized } from './support/form.ts'

/** It answers only for its settings, and not even that if `hangsOn` names them. `held` are the unfinished replies. */
async function startHangingProvider(hangsOn, sendsHeaders) {
  const held = new Set()
  const provider = { held, hasHung: false }
  const server = createServer(({ url }, response) => {
    response.setHeader('content-type', 'application/json')
    const { issuer } = provider
    const settings = { issuer, authorization_endpoint: `${issuer}/login`, token_endpoint: `${issuer}/token` }
    if (!url.includes(hangsOn)) return response.end(JSON.stringify(settings))
    provider.hasHung = true
    held.add(response.on('close', () => held.delete(response)))
    if (sendsHeaders) response.write('{')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => server.close().closeAllConnections())
  return Object.assign(provider, { issuer: `http://127.0.0.1:${server.address().port}` })
}

test.concurrent.for([
  ['before it tells its settings', '/.well-known/', false],
  ['halfway through its tokens', '/token', true],
])('an identity provider hangs %s', patient, async ([, hangsOn, sendsHeaders], { task, onTestFinished }) => {
  const provider = await startHangingProvider(hangsOn, sendsHeaders)
  const team = await startTeam({
    stopAt: onTestFinished,
    PLANHOUSE_OIDC_ISSUER: provider.issuer,
    PLANHOUSE_OIDC_CLIENT_ID: 'planhouse',
    PLANHOUSE_OIDC_CLIENT_SECRET: 'secret',
  })
  const post = (step, body) =>
    request(`${team.url}/api/console/provider/${step}`, { body, headers: { [csrfHeader]: '1' } })
  const signIn = async () => {
    const started = await post('start', {})
    if (started.status !== 200) return started
    const { url, verifier } = started.body
    return post('finish', { verifier, query: `?code=1&state=${new URL(url).searchParams.get('state')}` })
  }

  // They are more than the server has database connections, which they must not hold while they wait.
  const signIns = times(sized(20, 200), signIn)
  await eventually(() => expect(provider.hasHung).toBe(true))
  const { reviewer } = await share(team)
  expect(await outcomeOf(reviewer.get())).toBe('200')
  expect((await team.signIn()).signIn.role).toBe('owner')

  const replies = await signIns
  expect(new Set(replies.map(({ outcome }) => outcome))).toEqual(new Set(['503 unavailable']))
  expect(replies[0].body.message).toContain('planhouse login')
  await eventually(() => expect(provider.held.size).toBe(0))
  record(task, { 'sign-ins gave 503': replies.length })
})
