import { listPeople } from '../../db/team/people.ts'
import { Email } from '../../protocol/team/names.ts'
import { Role } from '../../protocol/team/roles.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Store } from '../../server/context.ts'
import { addToTeam, setRole } from '../../server/team/membership.ts'
import { isCalled } from '../../server/team/names.ts'
import { peopleWithDevices, renamePerson } from '../../server/team/people.ts'
import { type Output, table } from '../terminal.ts'
import { checked, checkedName, pick } from './arguments.ts'
import { localTime } from './format.ts'

export async function list(store: Store): Promise<Output> {
  const people = await peopleWithDevices(store)
  const rows = people.map(({ id, name, role, email, devices, createdAt }) => {
    const connected = devices.filter(({ revokedAt }) => !revokedAt).map((device) => device.name)
    return [name, role, email ?? '-', connected.join(', ') || '-', localTime(createdAt), id]
  })
  const text = rows.length ? table([['Person', 'Role', 'Email', 'Laptops', 'Added', 'Id'], ...rows]) : nobodyYet
  return { text, json: people }
}

export const nobodyYet = 'No laptop is connected yet. "planhouse invite NAME" makes a link for one.'

/** Finds a person by id, name or email. A removed person can be named too, unless a present one has that name. */
export async function pickPerson({ sql }: Store, who: string): Promise<Named> {
  const people = await listPeople(sql)
  // People choose their own names at an identity provider, so a name that looks like an email must not win.
  const withEmail = people.filter(({ email }) => email === who.trim().toLowerCase())
  if (withEmail.length === 1 && withEmail[0]) return withEmail[0]
  return people.find((person) => !person.removedAt && isCalled(person, who)) ?? pick('person', people, who)
}

const checkedRole = (text: string): Role => checked('A role', Role, text.toLowerCase())

export async function add(store: Store, who: string, flags: { email?: string; role?: string }): Promise<Output> {
  const { id, name, role, email } = await addToTeam(store, {
    name: checkedName(who),
    email: flags.email === undefined ? undefined : checked('--email', Email, flags.email),
    role: flags.role === undefined ? undefined : checkedRole(flags.role),
  })
  const byLink = `"planhouse login --person ${shellWord(name)}" makes them a sign-in link.`
  const next = email ? `Through an identity provider, the account with the verified email ${email} is theirs.` : byLink
  return { text: `${name} is on the team, as ${role}. ${next}`, json: { id, name, role, email } }
}

export async function role(store: Store, who: string, text: string): Promise<Output> {
  const [role, { id, name }] = [checkedRole(text), await pickPerson(store, who)]
  await setRole(store, id, role)
  return { text: `${name} now has the role ${role}.`, json: { id, name, role } }
}

export async function rename(store: Store, who: string, newName: string): Promise<Output> {
  const { id, name: oldName } = await pickPerson(store, who)
  const name = checkedName(newName)
  await renamePerson(store, id, name)
  return { text: `${oldName} is now called ${name}.`, json: { id, name } }
}
