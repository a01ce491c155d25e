import fc from 'fast-check'
import { expect, test } from 'vitest'
import { times } from '../api/support/requests.ts'
import { eventually, patient, record, sized } from './support/form.ts'
import { onPrivateDatabase, postgresPids, serveTeam } from './support/team-server.ts'
import { expectSoundDatabase, Writer } from './support/writer.ts'

const kill = (pid) => process.kill(pid, 'SIGKILL')

const victims = {
  async server(team) {
    await team.server.stop('SIGKILL')
    await team.startAgain()
  },
  postmaster: (_, pids) => kill(pids.postmaster),
  // PostgreSQL then ends all its other processes, and recovers from its log.
  backend: (_, pids) => kill(pids.backend),
  both(team, pids) {
    kill(pids.postmaster)
    return victims.server(team)
  },
}

test('kill -9 of the server or PostgreSQL under mixed writes', patient, async ({ task }) => {
  const team = await serveTeam({ DATABASE_URL: '' })
  const home = team.server.env.PLANHOUSE_HOME
  const writers = await times(6, () => new Writer(team))
  const total = (name) => writers.reduce((sum, writer) => sum + writer[name], 0)
  const kinds = fc.sample(fc.constantFrom('space', 'revision', 'revision', 'comment', 'comment', 'upload'), 1009)
  let isWriting = true
  const writing = Promise.all(
    writers.map(async (writer, index) => {
      await writer.everyKind()
      for (let step = 100 * index; isWriting; step++) await writer[kinds[step % kinds.length]]()
    }),
  )

  const rounds = fc.sample(fc.shuffledSubarray(Object.keys(victims), { minLength: 4 }), sized(1, 25)).flat()
  const writesBefore = fc.sample(fc.integer({ min: 10, max: 60 }), rounds.length)
  const killing = async () => {
    for (const [round, victim] of rounds.entries()) {
      await eventually(() => postgresPids(home))
      const enough = total('acknowledged') + writesBefore[round]
      await eventually(() => expect(total('acknowledged')).toBeGreaterThanOrEqual(enough))
      await victims[victim](team, await eventually(() => postgresPids(home)))
    }
  }
  await Promise.race([killing(), writing]).finally(() => {
    isWriting = false
  })
  await writing

  // A new process has no cached reply that could stand in for a lost row.
  await team.server.stop()
  await team.startAgain()
  await Promise.all(writers.map((writer) => writer.verify()))
  const spaces = writers.flatMap((writer) => writer.spaces).length
  expect(await onPrivateDatabase(home, (sql) => sql`select from spaces`)).toHaveLength(spaces)
  expect(total('repeated'), 'writes that met a kill').toBeGreaterThan(0)
  record(task, {
    kills: rounds.length,
    'acknowledged writes read back': total('acknowledged'),
    'tries repeated': total('repeated'),
    'tables and indexes checked': await onPrivateDatabase(home, expectSoundDatabase),
  })
})
