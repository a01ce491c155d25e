import { givenTeam } from '../collector/team.ts'
import { fixture } from '../usage/fixtures.ts'

/** With its sidecar. */
export const givenExportingTeam = () => givenTeam({}, [])

/** A team whose one laptop, Ada's, has sent the sample journals: ledger-api and shopfront. */
export async function givenTeamWithSamples() {
  const team = await givenExportingTeam()
  const laptop = await team.connectLaptop()
  await laptop.json('collect', '--once', '--all', '--from', fixture('journal').path)
  return { ...team, laptop, status: async () => (await team.owner.json('destinations', 'status'))[0] }
}
