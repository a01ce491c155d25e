import { expect, test } from 'vitest'
import { trimEntries } from '../../db/audit/entries.ts'
import { entriesKeptPerChannel } from '../../protocol/team/audit.ts'
import { share } from '../api/support/requests.ts'
import { numbered, relayPackage, startWorld } from '../exporters/given.ts'
import { createLaptop } from '../support/processes.ts'
import { identityOf, startTeam, tokenOf } from '../usage/team.ts'

const world = await startWorld()

/** The entries that the work adds, oldest first, as "who: action subject". */
async function entriesOf(work) {
  const all = () => world.sql`select * from audit_entries order by position`
  const { length } = await all()
  await work()
  return (await all()).slice(length).map((it) => `${it.name} (${it.channel}): ${it.action} ${it.subject}`.trim())
}

test('who was let in and shut out is recorded, with who did it and from where', async () => {
  const ines = await world.signIn('owner', 'Ines')
  expect((await ines.get('/audit')).entries[0]).toMatchObject({
    action: 'signed_in',
    subject: 'as owner',
    name: 'Ines',
    channel: 'console',
    address: '127.0.0.1',
    at: new Date(world.time).toISOString(),
  })
  const entries = await entriesOf(async () => {
    const { device, person } = await world.redeem(tokenOf(await ines.post('/links/invite', { personName: 'Ben' })))
    await ines.post('/links/login', { role: 'viewer', personName: 'Cleo' })
    await ines.post(`/links/${(await ines.get('/links')).links[0].id}/withdraw`)
    await ines.post(`/devices/${device.id}/rename`, { name: 'old' })
    await ines.post(`/devices/${device.id}/revoke`)
    await ines.post(`/people/${person.id}/rename`, { name: 'Benno' })
    await ines.post(`/people/${person.id}/remove`, { keepHistory: true })
    await ines.post('/sign-out')
  })
  expect(entries).toEqual([
    'Ines (console): invited for a laptop of Ben',
    'Ben (laptop): device_connected laptop',
    'Ines (console): person_role_changed Cleo from member to viewer',
    'Ines (console): sign_in_link_made for Cleo, as viewer',
    'Ines (console): link_withdrawn for Cleo, as viewer',
    'Ines (console): device_renamed laptop (Ben) to old',
    'Ines (console): device_revoked old (Ben)',
    'Ines (console): person_renamed Ben to Benno',
    'Ines (console): person_removed Benno, history kept',
    'Ines (console): signed_out',
  ])
})

test("every change to a destination is recorded, without its credentials or its endpoint's path", async () => {
  const [project, ines] = [await world.project(numbered(1)), await world.signIn('owner', 'Ines')]
  const address = { endpoint: `${world.url}/hook/s3cret`, localEndpoint: true, credentials: { token: 's3cret' } }
  const entries = await entriesOf(async () => {
    const added = { name: 'Sink', exporterId: 'keyed', externalProject: 'one', projectIds: [project.id] }
    const { id } = await ines.post('/destinations', { ...added, ...address })
    const post = (route, body) => ines.post(`/destinations/${id}/${route}`, body)
    await post('projects', { approve: [], withdraw: [project.id] })
    await post('credentials', { credentials: address.credentials })
    await post('names', { sendNames: true })
    await post('change', { ...address, externalProject: 'two', place: 'another' })
    for (const route of ['resume', 'resend', 'dismiss', 'revoke']) await post(route)
  })
  expect(entries.map((entry) => entry.replace('Ines (console): ', ''))).toEqual([
    `destination_added Sink: keyed to ${world.url}, project one`,
    `projects_approved Sink, from now on: ${project.journal.name} (Ada)`,
    `projects_withdrawn Sink: ${project.journal.name} (Ada)`,
    'credentials_saved Sink',
    'name_sharing_changed Sink: on',
    `destination_moved Sink: to ${world.url}, project two, another place`,
    'destination_resumed Sink',
    'resend_ordered Sink: 0 items',
    'concerns_dismissed Sink',
    'destination_revoked Sink',
  ])
})

test("a command is recorded under its user's account, and a laptop's clear under its person", async () => {
  const { json } = createLaptop({ DATABASE_URL: world.databaseUrl, PLANHOUSE_PUBLIC_URL: world.url, USER: 'olga' })
  const [one, two] = [await world.project(numbered(2)), await world.project(numbered(1))]
  const { spaceId } = (await share(world)).space
  const entries = await entriesOf(async () => {
    await json('projects', 'clear', one.id, '--yes')
    await world.ada.post('forget', identityOf(two.journal))
    await json('exporters', 'install', relayPackage('extra', ['deliver']), '--yes')
    await json('exporters', 'remove', 'extra')
    await json('spaces', 'freeze', spaceId)
    await json('spaces', 'freeze', spaceId)
    await json('spaces', 'revoke-links', spaceId, '--all', '--yes')
    await json('devices', 'revoke', (await world.connect('Dev')).device.id)
  })
  expect(entries.filter((entry) => !/invited|device_connected/.test(entry))).toEqual([
    `olga (command): project_cleared ${one.journal.name} (Ada): 3 rows`,
    `Ada on laptop (laptop): project_cleared ${two.journal.name} (Ada): 2 rows`,
    expect.stringMatching(/^olga \(command\): exporter_approved extra 1.0.0, digest \S{40,}$/),
    'olga (command): exporter_removed extra',
    `olga (command): space_frozen ${spaceId}`,
    `olga (command): space_links_revoked ${spaceId}: 1 maintainer link and 1 reviewer link`,
    'olga (command): device_revoked laptop (Dev)',
  ])
})

test('a change that is refused leaves no entry, and one whose entry cannot be stored is not made', async () => {
  const { person } = await world.connect('Eve')
  const rename = (name) => world.owner.post(`/people/${person.id}/rename`, { name })
  expect(await entriesOf(() => expect(rename('Ada')).rejects.toMatchObject({ code: 'conflict' }))).toEqual([])
  await world.sql`alter table audit_entries add constraint jammed check (subject <> 'Eve to Eva')`
  await expect(rename('Eva')).rejects.toMatchObject({ status: 500 })
  expect((await world.owner.get('/people')).people.map(({ name }) => name)).toContain('Eve')
})

const addEntries = ({ sql }, count, channel) => sql`
  insert into audit_entries (at, action, subject, channel, name)
  select '2027-01-01', 'project_cleared', number, ${channel}, 'x' from generate_series(1, ${count}::int) as number`

test('the list is for owners, and its pages miss nothing while entries are added', async () => {
  const team = await startTeam()
  await addEntries(team, 60, 'command')
  const first = await team.owner.get('/audit?topic=data')
  await addEntries(team, 1, 'command')
  const second = await team.owner.get(`/audit?topic=data&before=${first.entries.at(-1).id}`)
  expect([first.hasOlder, second.hasOlder]).toEqual([true, false])
  expect([...first.entries, ...second.entries].map(({ subject }) => 60 - subject)).toEqual([...Array(60).keys()])
  await expect(team.owner.get('/audit?before=yesterday')).rejects.toMatchObject({ code: 'bad_request' })
  await expect((await team.signIn('viewer')).get('/audit')).rejects.toMatchObject({ code: 'forbidden' })
})

test("a busy laptop pushes out laptops' oldest entries, and none of an owner's", async () => {
  const team = await startTeam()
  await addEntries(team, entriesKeptPerChannel + 2, 'laptop')
  await trimEntries(team.sql)
  const [kept] = await team.sql`select count(*), min(subject::int) from audit_entries where channel = 'laptop'`
  expect(kept).toEqual({ count: entriesKeptPerChannel, min: 3 })
  expect((await team.owner.get('/audit?topic=access')).entries).toHaveLength(2)
})
