import { expect, test } from 'vitest'
import { withPass } from '../../db/monitoring/pass.ts'
import { clockedServer } from '../api/support/clocked-server.ts'
import { secret, share } from '../api/support/requests.ts'
import { capabilityHash } from '../support/wld-rules.ts'
import { startTeam } from '../usage/team.ts'
import { callersOf, metricsToken, tokenIn } from './support/callers.ts'
import { patient, record } from './support/form.ts'
import { nameOf, routeTable, verdictFor } from './support/route-table.ts'

test('the table of routes lists all that the server has', async ({ task }) => {
  const served = new Set((await clockedServer()).routes.map(nameOf))
  expect(routeTable.map(nameOf).sort()).toEqual([...served].sort())
  record(task, { routes: served.size })
})

/** Those that look right, and must open nothing. */
async function spentAndForged(team, plan) {
  const [link, device, signIn] = [await plan.maintainer.invite('maintainer'), await team.connect(), await team.signIn()]
  await plan.maintainer.post(`/links/${link.link.id}/revoke`)
  await team.owner.post(`/devices/${device.device.id}/revoke`)
  await signIn.post('/sign-out')
  const reportToken = await team.reportToken()
  await team.owner.post(`/tokens/${reportToken.id}/revoke`)
  const usedInvite = await team.link('device')
  await team.redeem(usedInvite)
  const other = await startTeam()
  const [, claims] = tokenIn(team.owner).split('.')
  const [viewersHead, , viewersSignature] = tokenIn(await team.signIn('viewer')).split('.')
  return {
    guess: secret(),
    'revoked link': link.capability,
    "another Plan's link": (await share(team)).maintainer.capability,
    "a link's stored hash": capabilityHash(plan.maintainer.capability),
    'revoked device': device.token,
    'ended sign-in': tokenIn(signIn),
    'revoked report token': reportToken.token,
    'used invite': usedInvite,
    "another server's owner": tokenIn(other.owner),
    "another server's device": (await other.connect()).token,
    'unsigned owner': `${Buffer.from('{"alg":"none"}').toString('base64url')}.${claims}.`,
    "owner with a viewer's signature": `${viewersHead}.${claims}.${viewersSignature}`,
  }
}

test('every route, with every kind of credential and none', patient, async ({ task }) => {
  const team = await startTeam({ PLANHOUSE_METRICS_TOKEN: metricsToken, PLANHOUSE_WRITES_PER_MINUTE: '10000' })
  await withPass(team.sql, async (doctorPass) => {
    const deviceToken = (await team.connect()).token
    const { plan, credentials, callRoute } = await callersOf(team, { deviceToken, doctorPass })
    Object.assign(
      credentials,
      {
        viewer: tokenIn(await team.signIn('viewer')),
        member: tokenIn(await team.signIn('person', 'Mia')),
        'report token': (await team.reportToken()).token,
      },
      await spentAndForged(team, plan),
    )
    const wrong = []
    for (const route of routeTable) {
      const tries = Object.entries(credentials).map(async ([name, credential]) => {
        const { status } = await callRoute(route, credential)
        const verdict = status === 401 || status === 403 || status >= 500 ? status : 'admitted'
        if (verdict !== verdictFor(route, name)) wrong.push(`${nameOf(route)} with ${name}: ${status}`)
      })
      await Promise.all(tries)
    }
    expect(wrong).toEqual([])
    const kinds = Object.keys(credentials).length
    record(task, { 'kinds of caller': kinds, requests: kinds * routeTable.length })
  })
})
