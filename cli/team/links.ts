import { type IssuedLink, returningPersonNotice } from '../../protocol/team/console.ts'
import { isLoopback } from '../../protocol/team/exposure.ts'
import { issueLink } from '../../server/team/links.ts'
import { type Output, printNote } from '../terminal.ts'
import { checkedName } from './arguments.ts'
import { localTime } from './format.ts'
import type { ServerStore } from './store.ts'

export async function login(store: ServerStore, flags: { viewer?: boolean; person?: string }): Promise<Output> {
  const grants = flags.viewer ? 'viewer' : flags.person === undefined ? 'owner' : 'person'
  const personName = flags.person === undefined ? undefined : checkedName(flags.person)
  const link = await issueLink(store, store.publicUrl, { grants, personName })
  const who = grants === 'person' ? `${personName}, whose role is ${link.personsRole}` : grants
  printNote(`This link signs one browser in as ${who}. It works once, until ${localTime(link.expiresAt)}.`)
  return printed(link)
}

export async function invite(store: ServerStore, name: string | undefined): Promise<Output> {
  const personName = name === undefined ? undefined : checkedName(name)
  const link = await issueLink(store, store.publicUrl, { grants: 'device', personName })
  printNote(
    `This link connects one laptop${personName ? ` of ${personName}` : ''}. It works once, until ` +
      `${localTime(link.expiresAt)}. On the laptop, run: planhouse connect '<link>'`,
  )
  if (isLoopback(link.url)) {
    printNote('Only this machine can reach that address. For another laptop, set PLANHOUSE_PUBLIC_URL.')
  }
  return printed(link)
}

function printed(link: IssuedLink): Output {
  if (link.isForRemovedPerson) printNote(returningPersonNotice)
  return { text: link.url, json: link }
}
