import { expect, test } from 'vitest'
import { sqlOn } from '../api/support/wires.ts'
import { journalOf, startTeam, usage } from './team.ts'

test("another server's long migration gives the console and collectors 503 until it is done", async () => {
  const lockedOut = async (table, callsOf) => {
    const team = await startTeam()
    const device = await team.connect('Ada')
    await device.send(journalOf('shop', usage(5)))
    const outcomes = () =>
      Promise.all(
        callsOf(team.owner, device).map((call) =>
          call.then(
            () => 200,
            ({ status }) => status,
          ),
        ),
      )
    // It is a prepared statement that waits without a limit.
    const usual = await outcomes()
    await sqlOn(team.databaseUrl).begin(async (tx) => {
      await tx`lock table ${tx(table)}`
      expect(await outcomes()).toEqual(usual.map(() => 503))
    })
    expect(await outcomes()).toEqual(usual.map(() => 200))
  }
  await Promise.all([
    lockedOut('projects', (owner) => [owner.get('/projects')]),
    lockedOut('sign_ins', (owner) => [owner.post('/links/invite')]),
    lockedOut('devices', (_, device) => [device.status()]),
  ])
})
