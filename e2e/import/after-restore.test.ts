import { expect, test } from 'vitest'
import { holder, outcomeOf } from '../api/support/requests.ts'
import { givenServer } from '../backup/given.ts'
import { oldDatabase } from './given.ts'

test('an import that is repeated after a restore undoes no revocation and no freeze', async () => {
  const team = await givenServer()
  const file = await team.backUp()
  const old = oldDatabase()
  const [revoked, frozen] = [old.share(), old.share()]
  await team.owner.json('import', old.close())
  await team.owner.json('spaces', 'revoke-links', revoked.id, '--all', '--yes')
  await team.owner.json('spaces', 'freeze', frozen.id)

  await team.restore(file)
  expect(await team.owner.json('import', old.path)).toMatchObject({ spaces: { added: 2 } })
  expect(await outcomeOf(holder(team.server, revoked.id, revoked.reviewer).get())).toBe('403 forbidden')
  expect((await holder(team.server, frozen.id, frozen.reviewer).get()).body.frozenAt).toBeDefined()
})
