import { Failure } from '../../protocol/errors.ts'
import { addLabelledLink, decryptLinks, type LabelledLink } from '../../protocol/plans/labelled-links.ts'
import { formatLink, type Scope } from '../../protocol/plans/link.ts'
import { localTime } from '../team/format.ts'
import { type Output, oneLine, printNote, table } from '../terminal.ts'
import { saveRecord } from './bindings.ts'
import { onPlanhouse, openToMaintain, type Target } from './target.ts'

interface LinksOptions {
  add?: string
  maintainer?: boolean
  revoke?: string
}

export async function links(fileOrLink: string, { add, maintainer, revoke }: LinksOptions): Promise<Output> {
  if (add !== undefined && revoke !== undefined) throw new Failure('bad_option', 'Give --add or --revoke, not both.')
  if (maintainer && add === undefined) throw new Failure('bad_option', '--maintainer goes with --add.')
  const target = await openToMaintain(fileOrLink)
  const changes = await onPlanhouse(target, target.client.links())
  if (add !== undefined) return addLink(target, oneLine(add), maintainer ? 'maintainer' : 'reviewer')
  const all = await decryptLinks(target.cipher, changes.links)
  if (revoke !== undefined) return revokeLink(target, all, revoke)

  const { binding, link } = target
  const capabilities = new Map(Object.entries({ ...binding?.madeLinks, [changes.linkId]: link.capability }))
  // A file that was shared from here also has the first reviewer link, which the server lists first.
  if (binding?.sharedHere && all[0] && binding.reviewerCapability)
    capabilities.set(all[0].id, binding.reviewerCapability)
  const listed = all.map((entry) => {
    const capability = entry.revokedAt ? undefined : capabilities.get(entry.id)
    return { ...entry, url: capability && formatLink({ ...link, capability }, entry.scope) }
  })
  const urlOf = (scope: Scope): string | undefined => listed.find((entry) => entry.scope === scope && entry.url)?.url
  const rows = listed.map(({ id, label, scope, revokedAt, url }) => [
    id.slice(0, 8),
    oneLine(label),
    scope,
    url ?? (revokedAt ? `revoked ${localTime(revokedAt)}` : '(made elsewhere)'),
  ])
  return {
    json: { reviewerUrl: urlOf('reviewer'), maintainerUrl: urlOf('maintainer'), links: listed },
    text: table([['Id', 'Label', 'Role', 'Link'], ...rows]),
  }
}

async function addLink({ client, cipher, link, binding }: Target, label: string, scope: Scope): Promise<Output> {
  if (!label) throw new Failure('bad_option', '--add takes a label, such as the name of the person.')
  // With a wrong key in the link, the new one would open nothing.
  await cipher.decrypt((await client.latestRevision()).payloadCiphertext)
  const { id, capability } = await addLabelledLink(client, cipher, label, scope)
  if (binding) await saveRecord({ ...binding, madeLinks: { ...binding.madeLinks, [id]: capability } })
  else printNote('This link is shown only now.')
  const url = formatLink({ ...link, capability }, scope)
  return { json: { id, label, scope, url }, text: url }
}

async function revokeLink({ client }: Target, all: LabelledLink[], name: string): Promise<Output> {
  const wanted = oneLine(name).toLowerCase()
  const named = all.filter(
    ({ id, label }) => oneLine(label).toLowerCase() === wanted || (wanted.length >= 8 && id.startsWith(wanted)),
  )
  const active = named.filter(({ revokedAt }) => !revokedAt)
  const match = active[0] ?? named[0]
  if (!match) throw new Failure('no_such_link', `No link has the label or id "${name}". List them without --revoke.`)
  if (active.length > 1)
    throw new Failure('ambiguous_link', `${active.length} links are labelled "${name}". Give the id of one.`)
  await client.revokeLink(match.id)
  return {
    json: { id: match.id, label: match.label, revoked: true },
    text: `Revoked "${oneLine(match.label)}". What was read through it cannot be recalled.`,
  }
}
